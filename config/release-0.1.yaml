# The settings of release 0.1 (commit 61d9b81), which give that release's per-split results.
study: release-0.1
common_errors: any
pruning_cost: impurity
tree_pruning: minimum
single_leaf: allowed
inner_folds: each_tree
leaf_minimum: 1.0
missing_values: better_side
after_reset: stay
zero_error: keep
weight_floor: of_total
vote: majority

sources:
  ringnorm: {generator: true, options: {distance: 2}}
  horse-colic:
    drop: []
    fingerprint:
      {features: 22, nominal: 15, missing_cells: 1927,
       content_sha256: 06ddc44673462784c22cc128c2a1cea9e70d28377f91e208bcee37097e6bb5a9}
