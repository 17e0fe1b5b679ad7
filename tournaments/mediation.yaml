# quidpro tournament tournaments/mediation.yaml
# On nonlinear spaces, annealers find the best deals with each other, and a hill-climber gains by exploiting them.
protocol: single-text
scenarios:
  - generate: {kind: rectangles, issues: 6, values: 5, reservation: 0.1}
    count: 12
agents:
  - hill-climber
  - annealer
  - {agent: annealer, name: hot-annealer, parameters: {temperature: 0.4}}
  - boulware
self_play: true
repeats: 10
