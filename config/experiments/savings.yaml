# What pruning saves in leaves and comparisons. All methods get the same sizes, which are odd to avoid ties.
experiments:
  savings:
    repeats: 1
    one_vote: true
    methods: [early_stopping, greedy, sdp, genetic, annealing]
    first: 101
    ks: [1, 3, 5, 7, 9, 11, 13, 15, 17, 21, 25, 31, 37, 43, 51, 59, 67, 75]
