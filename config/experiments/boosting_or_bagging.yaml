# Section 4.2.1: boosting against pruned bagging, on right and on partly wrong training labels.
experiments:
  boosting_or_bagging:
    datasets: [australian, breast, glass, heart, ionosphere, liver, new-thyroid, twonorm, votes, wine]
    repeats: 1
    first: 101
    ks: [21]
    arms:
      - {name: boosting, ensemble: boosting, vote: weighted, methods: [early_stopping]}
      - name: bagging
        ensemble: bagging
        vote: majority
        methods: [margin_distance, orientation, boosting_order]  # the best three, by that section
    grid:
      label_noise: [0.0, 0.2]
