# Table 3: the time to prune to a fifth. Each pool is the start of the largest.
# A study with its own `methods` times those, and one with its own pools times them on those.
experiments:
  timing:
    datasets: [diabetes]
    repeats: 1
    n_estimators: 1601
    methods: [greedy, sdp, genetic, annealing, tabu]
    arms:
      - {name: T51, first: 51, ks: [11]}
      - {name: T101, first: 101, ks: [21]}
      - {name: T201, first: 201, ks: [41]}
      - {name: T401, first: 401, ks: [81]}
      - {name: T801, first: 801, ks: [161]}
      - {name: T1601, first: 1601, ks: [321]}
