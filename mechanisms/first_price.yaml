# quidpro auction mechanisms/first_price.yaml
# quidpro audit mechanisms/first_price.yaml
description: Two bidders whose values are uniform between 0 and 1. The higher bid wins, and is paid.
mechanism: first-price
sale:
  bidders: 2
  value: {uniform: [0, 1]}
