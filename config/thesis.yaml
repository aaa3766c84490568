# The full study. docs/reproduce.md lists every key; docs/method.md gives the reasons.
study: thesis
datasets:
  [audio, australian, breast, diabetes, ecoli, german, glass, heart, horse-colic, ionosphere,
   labor, liver, new-thyroid, pendigits, ringnorm, satellite, segment, sonar, soybean, spam,
   tic-tac-toe, twonorm, vehicle, votes, vowel, waveform, wine]
repeats: 10
folds: 10
seed: 0

# Data
mirror: null
openml_server: null
download_seconds: 40
label_noise: 0.0
holdout: 0.0

# The pool
ensemble: boosting
n_estimators: 101
first: null
sampling: reweighting
shrinkage: 1.0
max_depth: null

# What the thesis leaves open, settled by `snakemake calibration`
tree_pruning: minimum
leaf_minimum: 1.0
after_reset: stay
zero_error: keep
vote: majority

# Pruning
methods: [early_stopping, greedy, sdp, genetic, annealing]
ks: [21, 31, 51]
tolerance: 0.005
options:
  exact: {node_limit: 100000000}
plugins: []
