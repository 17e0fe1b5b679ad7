# quidpro auction mechanisms/vcg_procurement.yaml
# quidpro audit mechanisms/vcg_procurement.yaml
description: An office buys laptops and monitors, and weighs price against warranty and delivery time.
mechanism: vcg
tender:
  attributes: {warranty: max, delivery: min}       # years; days
  score:
    weights: {price: 1, warranty: 40, delivery: 3}   # a year of warranty is worth 40, and a day's wait costs 3
  lots:                                            # a reserve is the offer that can be had elsewhere
    laptops: {demand: 100, reserve: {price: 1100, warranty: 1, delivery: 30}}
    monitors: {demand: 60, reserve: {price: 320, warranty: 1, delivery: 30}}
  capacities: {Northwind: 110}                     # across all lots
  bids:                                            # or a sheet, as in `bids: bids.csv`; prices are per unit
    - {supplier: Northwind, lot: laptops, configuration: basic, price: 820, warranty: 1, delivery: 14, capacity: 80}
    - {supplier: Northwind, lot: laptops, configuration: plus, price: 880, warranty: 3, delivery: 14, capacity: 60}
    - {supplier: Northwind, lot: monitors, price: 190, warranty: 2, delivery: 10}
    - {supplier: Eastgate, lot: laptops, price: 905, warranty: 2, delivery: 5, capacity: 50}
    - {supplier: Eastgate, lot: monitors, price: 240, warranty: 3, delivery: 12, capacity: 40}
    - {supplier: Southport, lot: laptops, configuration: basic, price: 850, warranty: 1, delivery: 21, capacity: 70}
    - {supplier: Southport, lot: laptops, configuration: express, price: 915, warranty: 1, delivery: 3, capacity: 70}
    - {supplier: Westfield, lot: monitors, price: 205, warranty: 1, delivery: 7, capacity: 30}
