# Does pruning undo boosting's overfitting of wrong labels? Test labels are never flipped.
experiments:
  noise:
    datasets: [australian, breast, glass, heart, ionosphere, liver, new-thyroid, twonorm, votes, wine]
    repeats: 1
    one_vote: true
    methods: [early_stopping, greedy]
    grid:
      label_noise: [0.0, 0.05, 0.1, 0.2]
