# quidpro tournament tournaments/round_robin.yaml
scenarios:
  - ../scenarios
  - generate: {issues: 5, values: 4, opposition: 0.7, reservation: 0.2}
    count: 12
agents:
  - boulware
  - conceder
  - micro
  - {agent: boulware, name: very-late, parameters: {exponent: 20}}
  - {agent: ../agents/meet_halfway.py:MeetHalfway, name: meet-halfway}
  - {agent: ../agents/last_minute.py:LastMinute, name: last-minute}
rounds: 100
repeats: 2
