# quidpro decide scenarios/reservoir.yaml
# quidpro decide scenarios/reservoir.yaml --criterion ser
description: >
  A reservoir serves crops and fish for one year. Holding the water back gives more of both on average, but in any one
  year the weather decides which of them gets it all. Under SER the parties hold it back; under ESR they share it out.
problem:
  objectives: {crops: max, fish: max}
  transitions:
    - {state: spring, action: release, next: low, reward: {crops: 2, fish: 2}}
    - {state: spring, action: hold, next: wet, probability: 1/2}
    - {state: spring, action: hold, next: dry, probability: 1/2}
    - {state: low, action: irrigate, reward: {crops: 3, fish: 1}}
    - {state: low, action: share, reward: {crops: 2, fish: 2}}
    - {state: low, action: spill, reward: {crops: 1, fish: 3}}
    - {state: wet, action: spill, reward: {fish: 11}}
    - {state: dry, action: irrigate, reward: {crops: 11}}
parties:
  farmers:
    product: {crops: 0.7, fish: 0.3}
    criterion: esr
  anglers:
    product: {crops: 0.3, fish: 0.7}
    criterion: esr
no_deal: {crops: 1, fish: 1}
rounds: 100
