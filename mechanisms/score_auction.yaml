# quidpro compare mechanisms/score_auction.yaml
description: Two suppliers each choose a quality, at a cost that only they know.
mechanisms: [first-score, second-score]
tender:
  attributes: {quality: max}
  score: 2 * sqrt(quality) - price
  reserve: {score: 0}
  suppliers: 2
  private: {theta: {uniform: [1, 2]}}
  cost: theta * quality
  choose: {quality: [0, 4]}
