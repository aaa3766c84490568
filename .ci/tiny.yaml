# Merged over config/quick.yaml: the tables and the open questions, on as little as will run.
study: tiny
datasets: [wine]
folds: 2
experiments:
  base_learner:
    arms: [{name: pruned}, {name: unpruned, tree_pruning: none}]  # stumps need two classes
  pool_size:
    n_estimators: 101
    grid: {first: [51, 101]}
