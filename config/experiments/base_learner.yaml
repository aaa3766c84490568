# Does pruning depend on the trees? Stumps cannot boost more than two classes, so all have two.
experiments:
  base_learner:
    datasets: [australian, breast, diabetes, heart, horse-colic, ionosphere, liver, tic-tac-toe, twonorm, votes]
    repeats: 1
    one_vote: true
    methods: [early_stopping, greedy]
    arms:
      - {name: pruned}
      - {name: unpruned, tree_pruning: none}
      - {name: stumps, tree_pruning: none, max_depth: 1}
