# Where does lying about preferences pay? Run it with `quidpro disclosure tournaments/disclosure.yaml`.
scenarios:
  - ../scenarios/holiday.csv
  - ../scenarios/mining_day.yaml # a coverage set
  - {generate: {issues: 4, values: 4, opposition: 0.75}, count: 5}
  - {generate: {issues: 5, values: 3, opposition: 0.65, reservation: 0.3, seed: 100}, count: 5}
protocols:
  [alternating-offers, nash-mediator, kalai-smorodinsky-mediator, utilitarian-mediator, adjusted-winner, vcg]
agents: [trusting, sceptical, ignoring] # each bargains with itself
strategies:
  - truthful
  - silent
  - partial
  - noisy
  - exaggerated
  - inflated-reservation
  - feigned-interest
  - fixed-pie
  - concealing
  - best-lie
rounds: 100
repeats: 4
