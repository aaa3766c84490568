# The same outputs as the full study, small and with no download.
study: quick
datasets: [ringnorm, twonorm, waveform, wine]
repeats: 1
experiments:
  calibration:
    datasets: [wine]
    arms:
      - {name: unchanged}
      - {name: common_errors, common_errors: any}
      - {name: tree_pruning, tree_pruning: minimum}
      - {name: majority, vote: majority}
  curves:
    datasets: [wine]
  savings:
    ks: [1, 3, 7, 13, 21, 31, 51]
  timing:
    datasets: [wine]
    n_estimators: 201
    arms:
      - {name: T51, first: 51, ks: [11]}
      - {name: T101, first: 101, ks: [21]}
      - {name: T201, first: 201, ks: [41]}
