# Does a larger pool give a better subset of the same size? Each pool is the start of the largest.
experiments:
  pool_size:
    datasets: [breast, ecoli, heart, liver, new-thyroid, twonorm, votes, wine]
    repeats: 1
    one_vote: true
    n_estimators: 801
    methods: [early_stopping, greedy]
    ks: [21]
    grid:
      first: [51, 101, 201, 401, 801]
