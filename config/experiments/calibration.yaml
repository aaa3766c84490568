# What does each rule of the recipe do? Every arm is compared with the first.
experiments:
  calibration:
    datasets:  # small ones; three have missing values, and three have more than two classes
      [breast, diabetes, glass, heart, horse-colic, ionosphere, labor, liver, ringnorm, twonorm,
       waveform, wine]
    repeats: 2
    methods: [early_stopping, greedy]
    arms:
      - {name: unchanged}
      - {name: common_errors, common_errors: any}
      - {name: pruning_cost, pruning_cost: impurity}
      - {name: tree_pruning, tree_pruning: minimum}
      - {name: single_leaf, single_leaf: allowed}
      - {name: inner_folds, inner_folds: each_tree}
      - {name: leaf_minimum, leaf_minimum: 0.0}
      - {name: missing_values, missing_values: better_side}
      - {name: after_reset, after_reset: stay}
      - {name: zero_error, zero_error: keep}
      - {name: weight_floor, weight_floor: of_total}
      - {name: majority, vote: majority}
      - {name: weighted, vote: weighted}
