# Which unstated details does the published result depend on? Both votes are always recorded.
experiments:
  calibration:
    datasets: [diabetes, heart, ionosphere, liver, ringnorm, twonorm, waveform, wine]
    repeats: 2
    methods: [early_stopping, greedy]
    grid:
      tree_pruning: [minimum, one_se]
      leaf_minimum: [1.0, 0.0]
      after_reset: [stay, return]
      zero_error: [keep, discard]
