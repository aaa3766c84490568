title: The datasets and the main results
files:
  provenance:
    about: Each dataset's size, its source and its fingerprint (Table 1).
    row: dataset
    columns:
      source: string | Where the data was loaded from.
      rows: integer | rows | The number of rows. For a generated dataset, those of one training set.
      features: integer | columns | The number of features.
      classes: integer | classes | The number of classes.
      nominal: integer | columns | The features that are categories.
      missing_cells: integer | cells | The values that are missing.
      numeric_sum: number | the features' own | The sum of all numeric values, as a check of the copy.
      content_sha256: string | A hash of the content that ignores the order of the rows.
      warning: string | How the copy differs from the reference, if it does.
  boosting_variants:
    about: The test error of four variants of boosting, beside the thesis's (Table 2).
    row: dataset, variant and method
    columns:
      variant: &variant string | `reweighting` or `resampling`, with or without `_shrinkage`.
      <<: &errors
        mean: number | % | The mean test error over the splits.
        sd: number | percentage points | Its standard deviation over the splits.
        n: &splits integer | splits | The number of splits behind the mean.
      thesis: number | % | The mean test error that the thesis prints.
      thesis_sd: number | percentage points | The standard deviation that the thesis prints.
  timing:
    about: The time to prune pools of several sizes, on one thread with nothing else running (Table 3).
    row: dataset, method and pool size
    columns: &timing
      seconds: number | seconds | The mean time on the clock, from predictions to selection. It includes the cost matrix only if the method reads it.
      objective: number | g̃ | The mean cost that was reached.
      n: *splits
      fastest: number | seconds | The least time of one split.
      slowest: number | seconds | The most time of one split.
      processor: string | The processor that was timed.
  leaderboard_timing:
    about: The time of every pruner on the leaderboard.
    row: dataset and method
    columns: *timing
  timing_exponents:
    about: How each pruner's time grows with the pool (Table 3).
    row: method
    columns:
      ours: number | exponent | The slope of log time against log T.
      thesis: number | exponent | That slope for the thesis's printed times.
  objective:
    about: The cost g̃ on the training rows (Tables 4, 6 and 8). `full` is repeated under each k, and scaled by (k/T)².
    row: dataset, k and method
    columns:
      mean: number | g̃ | The mean cost over the splits.
      sd: number | g̃ | Its standard deviation over the splits.
      n: *splits
  test_error:
    about: The test error under the run's own vote (Tables 5, 7 and 9). `full` is repeated under each k.
    row: dataset, k and method
    columns: *errors
  ranks:
    about: The methods' mean ranks by test error, and the tests of Figures 8-10.
    row: k and method
    columns:
      <<: &ranks
        mean_rank: number | rank | The method's rank on each dataset, averaged. 1 is the best.
        n_datasets: integer | datasets | The number of datasets ranked.
        chi_square: number | χ² | Friedman's statistic, corrected for ties.
        friedman_p: number | probability | The p-value of Friedman's χ² test. It decides nothing.
        iman_davenport_f: number | F | Iman and Davenport's form of that statistic.
        iman_davenport_p: number | probability | The p-value of Iman and Davenport's test, which decides whether any ranks differ.
        test: string | That test's name, as in the diagram. Its p-value is from the F distribution, or for few datasets by permutation.
        critical_difference: number | ranks | Nemenyi's CD. Two mean ranks that are further apart differ.
        note: string | Why no test was possible, if none was.
        significance: number | probability | The level of the tests.
      thesis_mean_rank: number | rank | The mean rank by the thesis's printed errors, on the datasets that it shares with this run.
  paired:
    about: Tests over the datasets between every two methods, under the run's own vote.
    row: k and pair of methods
    columns: &paired
      reference: &reference string | The method that `method` is compared with.
      n: &datasets integer | datasets | The number of datasets.
      difference: &difference number | percentage points | The mean test error of `method` less that of `reference`. Below 0, `method` is better.
      holm_p: number | probability | The two-sided p-value of Wilcoxon's signed-rank test, Holm-corrected over the pairs of one k.
      equivalence_p: number | probability | The p-value of two one-sided Wilcoxon tests that the difference is within 0.5 points, corrected likewise.
      outcome: &outcome string | `better`, `worse` or `not shown`, by `holm_p`.
      equivalent: boolean | Whether `equivalence_p` is below the level of significance.
      nemenyi_p: number | probability | The p-value of Nemenyi's test on the mean ranks.
  paired_t_tests:
    about: On each dataset, the corrected resampled t-test (Nadeau and Bengio, 2003) of each pruner against the full pool and early stopping, under the run's own vote.
    row: k, dataset and pair of methods
    columns:
      reference: *reference
      n: *splits
      difference: *difference
      interval: number | percentage points | Half the corrected 95% interval of `difference`.
      overlap: number | ratio | Test rows over training rows, by which the variance is corrected. It is 0 for generated data, whose splits share no rows.
      t: number | t | The corrected statistic, with n − 1 degrees of freedom.
      p: number | probability | Its two-sided p-value. Empty, as are `t` and `interval`, if the difference never varies.
      holm_p: number | probability | `p`, Holm-corrected over the pairs of one dataset and k.
      outcome: *outcome
  test_error_by_vote:
    about: The fair comparison, which is Tables 5, 7 and 9 with one vote for all methods.
    row: vote, dataset, k and method
    columns: *errors
  ranks_by_vote:
    about: The ranks and tests of Figures 8-10 with one vote for all methods.
    row: vote, k and method
    columns: *ranks
  paired_by_vote:
    about: Tests over the datasets between every two methods, with one vote for all.
    row: vote, k and pair of methods
    columns: *paired
  curves:
    about: Error against the size of the ensemble (Figures 4 and 6).
    row: dataset, arm, k and method
    columns:
      arm: string | How the pool was trained.
      test_error: &test_error number | % | The mean test error over the splits.
      train_error: number | % | The mean error on the training rows.
      n: *splits
  exhaustive:
    about: Each pruner against the proven optimum, on small pools (Figures 7 and 11-19).
    row: dataset, k and method
    columns:
      objective: number | g̃ | The mean cost over the splits. Empty for `full`, but at k = T.
      ratio_to_optimum: number | ratio | That mean over the mean of the least possible cost. 1 is optimal.
      test_error: *test_error
      n: *splits
  comparison:
    about: Each number of the thesis's Tables 2 and 4-9 beside ours. Ours are under the mixed vote.
    row: quantity and cell
    columns:
      quantity: &quantity string | `objective` is g̃ (Tables 4, 6 and 8), `test_error` is from Tables 5, 7 and 9, and `variant_test_error` from Table 2. `effect_vs_early_stopping` and `effect_vs_full` are the four pruners' mean error less that baseline's.
      method: string | The column of the thesis's table. For an effect it is `pruners`.
      ours: number | g̃, % or percentage points, by `quantity` | Our mean.
      thesis: number | as `ours` | The thesis's value, after our correction if the cell has an `erratum`.
      agrees: boolean | Whether `ours` agrees with `thesis`. That means g̃ within 15%, an error within half the thesis's standard deviation, or an effect of the same sign. Empty if the thesis has no usable value, or an effect under 0.5 points.
      printed: number | as `ours` | The value as the thesis prints it.
      agrees_printed: boolean | Whether `ours` agrees with `printed`, by the same rule.
      erratum: string | Why `thesis` is not `printed`. `averaged-with-early-stopping` means that the printed value is the mean of greedy's and early stopping's, and `not-recoverable` that undoing this gives no possible value. `rows-swapped` means that wine and waveform changed places.
      n: *splits
      group: &group string | `calibration` is the eight datasets on which new pruners are developed, and `held_out` the others.
      table: integer | number | The thesis's table.
      variant: *variant
  closeness:
    about: How near our errors and effects are to the thesis's, and how near another seed of ours would be.
    row: quantity
    columns:
      quantity: *quantity
      cells: integer | cells | The number of rows of `comparison.csv` with that quantity.
      mean_distance: number | percentage points | The mean absolute difference between `ours` and `thesis` in those rows.
      correlation: &correlation number | r | Pearson's correlation between our values and the thesis's.
      same_sign: number | % | The effects that have the thesis's sign, however small.
      other_seed_distance: number | percentage points | The mean distance to expect from another seed of ours. It is that between our even and odd repeats, divided by √2. Empty with one repeat.
      other_seed_correlation: number | r | The correlation to expect from another seed, from the same halves by the Spearman-Brown formula.
  agreement:
    about: How many cells of `comparison.csv` agree with the thesis.
    row: group and measure
    columns: &agreement
      group: string | `calibration` is the eight datasets on which new pruners are developed, `held_out` the others, and `all` both.
      measure: string | `objective` is g̃ within 15% of the thesis's after our corrections, `objective_close` within 5%, and `objective_printed` within 15% of the printed value. `level` is a test error within half the thesis's standard deviation, and `variant_level` the same in Table 2. `effect` is an effect of the same sign.
      cells: integer | cells | The cells that could be judged.
      agreeing: integer | cells | Those that agree.
      share: number | % | `agreeing` over `cells`.
      correlation: *correlation
  agreement_by_dataset:
    about: The same counts for each dataset.
    row: dataset and measure
    columns: {<<: *agreement, group: *group}
  vote_effect:
    about: How much of pruning's lead is due to the vote.
    row: basis, reference and k
    columns:
      <<: &effects
        reference: string | What the pruned ensembles are compared with. `weighted_pruned` is the same ensembles voting with their weights.
        pruned: number | % | The mean test error of the thesis's pruners.
        baseline: number | % | The mean test error of `reference`.
        difference: number | percentage points | `pruned` less `baseline`. Below 0, pruning is better.
      interval: number | percentage points | Half the 95% t interval of `difference`, over the datasets.
      p: number | probability | The two-sided p-value of Wilcoxon's signed-rank test, uncorrected.
      n: *datasets
      median: number | percentage points | The median difference over the datasets.
      wins: integer | datasets | Those on which pruning is better.
  vote_effect_by_dataset:
    about: The same differences on each dataset.
    row: basis, reference, k and dataset
    columns: *effects
  verdicts:
    about: Each claim of the thesis, judged on its printed numbers and on ours under each vote.
    row: claim and basis
    columns: &verdicts
      claim: string | A short name for the claim.
      statement: string | The claim.
      test: string | The thesis's own test, or the nearest to it.
      statistic: string | What that test found.
      verdict: string | `holds`, `partly`, `not shown` or `fails`, by that test. `not tested` means that the run lacks what the claim needs.
      paired_test: string | Our paired test over the datasets, if the claim has one.
      paired_statistic: string | What that test found.
      paired_verdict: string | The verdict by that test.
      section: string | Where the thesis makes the claim.
      n_datasets: *datasets
      splits: integer | splits | The number of splits of each dataset.
      datasets: string | Their names, separated by spaces.
  claims:
    about: The rows of `verdicts.csv` under the run's own vote.
    row: claim
    columns: *verdicts
