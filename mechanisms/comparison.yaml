# quidpro compare mechanisms/comparison.yaml
description: Three bidders for one item, under five rules and three ways to bid.
mechanisms: [first-price, second-price, myerson, bailey-cavallo, all_pay.py:AllPay]
bidding: [truthful, shade 20%, learn]
sale:
  bidders: 3
  value: {uniform: [0, 1]}
