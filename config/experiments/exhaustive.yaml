# Section 5.2: every heuristic against the optimum, on the first 31 trees of each pool.
experiments:
  exhaustive:
    first: 31
    ks: odd
    methods: [early_stopping, greedy, sdp, genetic, annealing, exact]
