# Every registered pruner on the stored thesis pools, and its time on one dataset.
experiments:
  leaderboard:
    repeats: 2
    methods: all
    ks: [21]
  leaderboard_timing:
    datasets: [diabetes]
    repeats: 1
    methods: all
    ks: [21]
