title: The side studies
files:
  calibration:
    about: What changing one rule of the authors' recipe does. Each arm is compared with the first.
    row: arm
    columns:
      change: string | The rule that the arm changes, and its new value.
      common_errors: string | The arm's rule for when two errors are common.
      pruning_cost: string | The arm's cost for ordering a tree's subtrees.
      tree_pruning: string | The arm's rule for choosing a subtree.
      single_leaf: string | Whether a tree may be pruned to one leaf.
      inner_folds: string | When the rows get their cross-validation folds.
      leaf_minimum: number | average rows | The least weight of a leaf.
      missing_values: string | Where a missing number goes at a split.
      after_reset: string | What boosting trains on after it resets the weights.
      zero_error: string | What becomes of a tree with no error.
      weight_floor: string | The arm's floor on a row's weight.
      objective: number | % | The cells whose g̃ is within 15% of the thesis's, after our corrections.
      objective_close: number | % | The cells whose g̃ is within 5% of the thesis's, after our corrections.
      level: number | % | The cells whose test error is within half the thesis's standard deviation.
      effect: number | % | The thesis's effects of 0.5 points or more whose sign the arm has.
      <<: &changes
        objective_full: number | % | The change of the full pool's g̃.
        objective_pruned: number | % | The change of the pruned ensembles' g̃.
        error_full: number | percentage points | The change of the full pool's test error.
        error_pruned: number | percentage points | The change of the pruned ensembles' test error.
      n: integer | splits | The number of splits of each dataset.
  calibration_by_dataset:
    about: The same changes on each dataset, averaged over k.
    row: arm and dataset
    columns: *changes
  optimum:
    about: How far each method's g̃ is above the least possible, on the whole pools. It is empty if the run selects on other rows or pools than the optimum is sought on.
    row: k and method
    columns:
      mean_gap: number | % | The mean excess over a certified lower bound.
      worst_gap: number | % | The largest excess on one pool.
      optimal: number | % | The pools with no excess.
      proven: integer | pools | Those whose bound is the proven optimum.
      n: integer | pools | The number of pools, over all datasets.
  savings_curves:
    about: What each method keeps of the pool, and its error, at each size. The pools are those of the experiment `savings`, which has 101 trees unless it is given another size. All are means over the splits.
    row: method, k and dataset
    columns: &savings
      trees: number | % of the full pool's | The trees that are kept. Empty for a shrunk or retrained model.
      leaves: number | % of the full pool's | The leaves that are kept, which stand for memory.
      comparisons: number | % of the full pool's | The comparisons that a test row passes, which stand for work.
      test_error: number | % | The mean test error.
      excess: number | percentage points | That error less the full pool's.
  savings_budgets:
    about: Each method's error within a budget of leaves. It takes its largest size that fits, or else its smallest.
    row: share, method and dataset
    columns: &budgets
      <<: *savings
      share: &share number | fraction | The budget, as a share of the full pool's leaves. 0.2 is a fifth.
  savings_shrunk_budgets:
    about: The same with two more methods. `shrink` is the shrunk ensemble, and `retrained` a small LightGBM model.
    row: share, method and dataset
    columns: *budgets
  savings_ranks:
    pattern: savings(_shrunk)?_ranks
    about: The methods' mean ranks by test error within each budget of leaves, and the tests of the CD diagrams. The file with `_shrunk` adds shrinking and retraining.
    row: share and method
    columns_of: ranks
    columns:
      share: *share
  savings_paired:
    pattern: savings(_shrunk)?_paired
    about: Each method against early stopping within each budget of leaves, over the datasets. The file with `_shrunk` adds shrinking and retraining.
    row: share and method
    columns_of: paired
    columns:
      share: *share
      holm_p: number | probability | The two-sided p-value of Wilcoxon's signed-rank test, Holm-corrected over the methods of one share.
  savings_early:
    about: Stopping each row's vote once it is settled. All are means over the splits.
    row: confidence and dataset
    columns:
      <<: *savings
      confidence: number | probability | How sure the leading class must be. At 1, the other trees could not change the answer.
      trees: number | % of the full pool's | The trees that a test row asks.
      asked: number | trees | The number of trees that a test row asks.
      changed: number | % | The test rows whose answer differs from the full vote's.
  savings_verdicts:
    about: Whether pruning reaches the thesis's goal of less memory and work.
    row: claim
    columns: &verdicts
      claim: string | The claim.
      test: string | The test over the datasets.
      statistic: string | What it found.
      verdict: string | `holds`, `partly`, `not shown`, `fails` or `not tested`.
  savings_shrunk_verdicts:
    about: The same verdicts, with those on shrinking.
    row: claim
    columns: *verdicts
  noise:
    about: Each method against the full pool, as more training labels are flipped.
    row: arm, k and method
    columns: &arms
      test_error: &test_error number | % | The mean test error over the datasets.
      difference: &difference number | percentage points | That error less the full pool's.
      interval: &interval number | percentage points | Half the 95% t interval of `difference`, over the datasets.
      p: &p number | probability | The two-sided p-value of Wilcoxon's signed-rank test, uncorrected.
      test_error_weighted: &weighted number | % | The mean test error if the same members vote with their weights.
  noise_by_dataset: &by_dataset
    about: The test errors behind the file of the same name without `_by_dataset`.
    row: dataset, k, method and any arm
    columns_of: test_error
  base_learner:
    about: Each method against the full pool, with three kinds of tree.
    row: arm, k and method
    columns: *arms
  base_learner_by_dataset: *by_dataset
  pool_size:
    about: Each method against the full pool, as the pool grows.
    row: arm, k and method
    columns: *arms
  pool_size_by_dataset: *by_dataset
  choose_k:
    about: Choosing k on held-out rows, against fixed sizes and the best size in hindsight.
    row: rule
    columns:
      rule: string | How k is chosen.
      mean_k: number | members | The mean size that it chooses.
      test_error: *test_error
      difference: *difference
      interval: *interval
      p: *p
  leaderboard:
    about: Every pruner at the smallest k, best first.
    row: group and method
    columns:
      group: string | `calibration` is the eight datasets on which new pruners are developed, and `held_out` the others.
      mean_rank: number | rank | The method's rank on each dataset, averaged. 1 is the best.
      test_error: *test_error
      difference: *difference
      holm_p: number | probability | The two-sided p-value of Wilcoxon's signed-rank test against the full pool, Holm-corrected.
      outcome: string | `better`, `worse` or `not shown`, by `holm_p`.
      milliseconds: number | milliseconds | The mean time to prune one pool.
      test_error_weighted: *weighted
  leaderboard_by_dataset: *by_dataset
  boosting_or_bagging:
    about: The verdicts on boosting against bagging and pruned bagging (Section 4.2.1). Boosting votes with its weights, and bagging by majority.
    row: share of wrong labels and rival
    columns:
      <<: *verdicts
      label_noise: number | fraction | The share of training labels that were flipped.
      rival: string | `bagging` is its full pool, and `pruned bagging` each of its pruners.
      boosting_error: number | % | The mean test error of boosting's full pool, over the datasets.
      rival_error: number | % | That of the rival, as a mean over any pruners.
      statistic: string | What it found. Its differences are boosting's error less the rival's.
      n_datasets: integer | datasets | The number of datasets.
  boosting_or_bagging_by_dataset: *by_dataset
  sharpness:
    about: The sweep that set the default of `smooth_margin` and `refit`.
    row: arm, k and method
    columns:
      mean: *test_error
