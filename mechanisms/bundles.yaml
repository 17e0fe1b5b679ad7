# quidpro auction mechanisms/bundles.yaml --mechanism vcg-nearest
# quidpro audit mechanisms/bundles.yaml
description: Two local bidders each want one licence, and a global bidder wants both or neither.
mechanism: vcg
bundles:
  goods: [east, west]
  bidders:
    eastern: {goods: [east], price: 8}
    western: {goods: [west], price: 6}
    national: {goods: [east, west], price: 10}
