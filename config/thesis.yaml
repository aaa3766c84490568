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
download_seconds: 20
label_noise: 0.0
holdout: 0.0

# The pool
ensemble: boosting
n_estimators: 101
first: null
sampling: reweighting
shrinkage: 1.0
max_depth: null

# The authors' recipe. Its rules work only together; `snakemake calibration` changes one at a time.
common_errors: same_class
pruning_cost: misclassification
tree_pruning: running_se
single_leaf: last_resort
inner_folds: once
leaf_minimum: 1.0
missing_values: largest
after_reset: return
zero_error: trust
weight_floor: of_average

# Comparing
significance: 0.05
vote: auto  # mixed in the thesis's own tables, and otherwise one vote for all
one_vote: false
# For your own paper; see docs/paper.md.
select_on: training
metrics: []
baseline: full
claims: []
labels: {}

# Pruning
methods: [early_stopping, greedy, sdp, genetic, annealing]
ks: [21, 31, 51]
tolerance: 0.005
options:
  exact: {node_limit: 100000000}
plugins: []
