# Which parts make a good agent? Every combination below meets every other, and the champion.
scenarios:
  - {generate: {issues: 4, opposition: 0.7}, count: 6}
  - {generate: {issues: 5, opposition: 0.6, reservation: 0.3, discount: 0.7, seed: 100}, count: 6}
agents:
  - champion
  - grid:
      bidding: [time-based(exponent=8), trade-off, nice-tit-for-tat]
      acceptance: [next, next | last-chance]
      model: [frequency, bayesian]
rounds: 100
