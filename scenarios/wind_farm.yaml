# Three parties. The residents' utility is nonlinear: a sum of rectangles.
issues:
  turbines: {integer: [4, 20]}
  distance km: {integer: [1, 8]}
  community fund: [none, small, large]

parties:
  developer:
    reservation: 0.2
    weights: [0.6, 0.15, 0.25]
    values:
      turbines: {4: 0, 20: 1}
      distance km: {1: 1, 8: 0}
      community fund: [1, 0.6, 0]
  council:
    reservation: 0.2
    weights: [0.4, 0.2, 0.4]
    values:
      turbines: {4: 0, 14: 1, 20: 0.7}
      distance km: {1: 0, 4: 1}
      community fund: [0, 0.6, 1]
  residents:
    reservation: 0.3
    rectangles:
      - {utility: 0.4, outside: {turbines: [10, 20], distance km: [1, 4]}}
      - {utility: 0.2, inside: {distance km: [6, 8]}}
      - {utility: 0.3, inside: {community fund: large}}
      - {utility: 0.1, inside: {turbines: [4, 8]}}
