# quidpro decide scenarios/road_maintenance.yaml
description: Two contractors want the cheap middle weeks, and the city wants their works kept apart.
problem:
  kind: road-maintenance
  periods: 7
  interference: 1.5
  separate_costs: true
  contractors:
    paving:
      ring road: {duration: 2, overrun: 0.3, cost: [14, 11, 8, 7, 8, 11, 14], hindrance: 5}
      high street: {overrun: 0.2, cost: [9, 7, 5, 4, 5, 7, 9], hindrance: 3}
    bridges:
      viaduct: {duration: 2, overrun: 0.4, cost: [20, 15, 11, 9, 10, 14, 19], hindrance: 6}
parties:
  city:
    linear: {hindrance: 1}
  paving:
    linear: {paving cost: 1, hindrance: 0.05}
  bridges:
    linear: {bridges cost: 1, hindrance: 0.05}
no_deal: {paving cost: 36, bridges cost: 40, hindrance: 48}   # the works are ordered at once, at winter prices
mixtures: true
rounds: 200
