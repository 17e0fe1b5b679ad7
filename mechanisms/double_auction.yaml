# quidpro auction mechanisms/double_auction.yaml
# quidpro audit mechanisms/double_auction.yaml --bidding equilibrium
description: A buyer and a seller each seal a price. If the buyer's is the higher, they trade halfway between the two.
mechanism: {kind: double-auction, k: 0.5}
trade:
  buyer: {uniform: [0, 1]}
  seller: {uniform: [0, 1]}
