title: The metrics of a paper
# An experiment's files start with its name.
files:
  metrics:
    pattern: (\w+_)?metrics
    about: Each metric on the test rows.
    row: arm, metric, k, dataset and method
    columns:
      mean: number | %, but none for log_loss and brier | The metric's mean over the splits. `brier` runs from 0 to 1 for two classes, and from 0 to 2 for more.
      sd: number | as `mean` | Its standard deviation over the splits.
      n: &splits integer | splits | The number of splits behind the mean.
  metric_ranks:
    pattern: (\w+_)?metric_ranks
    about: The methods' mean ranks by each metric, and the tests of the CD diagrams.
    row: arm, metric, k and method
    columns_of: ranks
  wins:
    pattern: (\w+_)?wins
    about: Each method against the baseline, over the datasets.
    row: arm, metric, k and method
    columns:
      reference: string | The config's `baseline`.
      wins: integer | datasets | Those on which the method's mean is better.
      ties: integer | datasets | Those on which it is the same, to four decimals.
      losses: integer | datasets | Those on which it is worse.
      difference: &difference number | the metric's | The metric of `method` less that of `reference`.
      holm_p: number | probability | The two-sided p-value of Wilcoxon's signed-rank test, Holm-corrected over the methods.
      outcome: string | `better`, `worse` or `not shown`, by `holm_p`.
  t_tests:
    pattern: (\w+_)?t_tests
    about: On each dataset, the corrected resampled t-test (Nadeau and Bengio, 2003) of each method against the baseline.
    row: arm, metric, k, dataset and method
    columns_of: paired_t_tests
    columns:
      difference: *difference
      interval: number | the metric's | Half the corrected 95% interval of `difference`.
  findings:
    pattern: (\w+_)?findings
    about: The verdict on each claim of the config, by Wilcoxon's test with Holm's correction.
    row: arm, metric, k and claim
    columns:
      claim: string | The claim.
      verdict: string | `holds` if every pair is shown, `partly` if some are, `fails` if none is and one is reversed, and otherwise `not shown`.
      shown: integer | pairs | Those that differ significantly as claimed.
      reversed: integer | pairs | Those that differ significantly the other way.
      pairs: integer | pairs | The pairs of methods that the claim compares.
  method_timing:
    pattern: (\w+_)?method_timing
    about: The time of each method on the first splits of each dataset, on one thread with nothing else running.
    row: dataset, arm, method and k
    columns_of: timing
  constant_members:
    pattern: (\w+_)?constant_members
    about: How many members of the pools are constant.
    row: arm and dataset
    columns:
      constant_members: number | % | The members that give one class to every selection row, as a mean over the splits.
