title: Single splits
files:
  splits:
    pattern: (\w+/)?datasets/[^/]+
    per_dataset: true
    about: The scores of one dataset, from which every mean derives. `datasets/` is behind the run's main tables, and any other folder is named after its experiment.
    row: arm, split, method and k
    columns:
      objective: number | g̃ | The cost of the members kept, on the rows that chose them. The full pool's is not scaled.
      lower_bound: number | g̃ | A certified bound below the least possible cost, if the method gives one.
      proven: boolean | Whether the selection is proven optimal.
      test_error: number | % | The test error under the experiment's vote. A pruner that fits weights of its own is scored with them.
      test_error_majority: number | % | The test error if the members count equally.
      test_error_weighted: number | % | The test error if the members vote with their weights.
      train_error: number | % | The error on the training rows, under the experiment's vote.
      train_error_majority: number | % | The error on the training rows if the members count equally.
      train_error_weighted: number | % | The error on the training rows if the members vote with their weights.
      members: string | The members kept, counted from 0 and separated by spaces.
      leaves: number | leaves | Their leaves. Empty for members that are not trees.
      comparisons: number | comparisons | Those that a mean test row passes in them.
      constant_members: number | % | The pool's members that give one class to every selection row. Only `full` has it.
      test_balanced_accuracy: number | % | The mean recall over the classes, on the test rows.
      test_f1_macro: number | % | The mean F1 over the classes.
      test_f1_weighted: number | % | The mean F1 over the classes, each weighted by its rows.
      test_precision_macro: number | % | The mean precision over the classes.
      test_recall_macro: number | % | The mean recall over the classes.
      test_roc_auc: number | % | The area under the ROC curve, as a mean over each class against the rest.
      test_log_loss: number | nats | The mean negative log probability of the true class.
      test_brier: number | squared probability | The Brier score. It runs from 0 to 1 for two classes, and from 0 to 2 for more.
  index:
    pattern: (\w+/)?index/[^/]+
    per_dataset: true
    about: The cached files behind each split, for `load_fold`. Their paths start at `results/`.
    row: arm, split and method
    columns:
      data: string | The file with the dataset.
      splits: string | The file with its folds.
      pool: string | The file with the members' predictions.
      selections: string | The file with the members kept.
      part: string | The method's key within that file, after a `#`.
      label_noise: number | fraction | The share of training labels that were flipped.
      holdout: number | fraction | The share of training rows that no member saw.
      n_train: integer | rows | Those on the training side of the split, with any held-out ones. For given predictions, the selection rows.
      n_test: integer | rows | The split's test rows.
      splitting: string | `folds`, `grouped folds`, `fresh draws` of generated data, or `given` with the predictions.
