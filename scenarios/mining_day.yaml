# quidpro decide scenarios/mining_day.yaml
description: Thirty villages send their workers to the mines, and three parties want different things of the day.
problem:
  kind: mining-day
  villages: 30
parties:
  mint:
    linear: {gold: 1, silver: 0.1}
  silversmiths:
    formula: sqrt(silver) + 0.1 * sqrt(gold)
  jewellers:
    product: {gold: 0.5, silver: 0.5}
    agent: linear
no_deal: {gold: 700, silver: 700}   # what the villages dig if left to themselves
rounds: 60
