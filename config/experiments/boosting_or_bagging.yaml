# Section 4.2.1: boosting against pruned bagging, on right and on partly wrong training labels.
experiments:
  boosting_or_bagging:
    datasets: [australian, breast, glass, heart, ionosphere, liver, new-thyroid, twonorm, votes, wine]
    repeats: 1
    one_vote: true
    first: 101
    ks: [21]
    arms:
      - {name: boosting, ensemble: boosting, methods: [early_stopping]}
      - {name: bagging, ensemble: bagging, methods: [margin_distance, orientation, boosting_order]}
    grid:
      label_noise: [0.0, 0.2]
