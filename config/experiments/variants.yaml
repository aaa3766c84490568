# Table 2: four variants of boosting, each pruned to a fifth.
experiments:
  variants:
    datasets: [diabetes, heart, sonar, waveform, wine]
    methods: [early_stopping, greedy, sdp]
    first: null
    arms:
      - {name: reweighting, sampling: reweighting, shrinkage: 1.0, n_estimators: 101, ks: [21]}
      - {name: resampling, sampling: resampling, shrinkage: 1.0, n_estimators: 101, ks: [21]}
      - {name: reweighting_shrinkage, sampling: reweighting, shrinkage: 0.1, n_estimators: 201, ks: [41]}
      - {name: resampling_shrinkage, sampling: resampling, shrinkage: 0.1, n_estimators: 201, ks: [41]}
