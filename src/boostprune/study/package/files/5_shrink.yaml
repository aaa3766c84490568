title: Shrinking gradient boosting and forests
files:
  shrink:
    about: Every model that was chosen on the validation rows, scored on the test rows.
    row: dataset, original, split, method and rule
    columns: &models
      group: &group string | `develop` is the tables on which `shrink` was designed, `report` those of the summaries, which did not shape it, and `production` the large or constrained ones.
      model: string | The kind of the original model.
      split: integer | index from 0 | The split into training, validation and test rows.
      method: string | `original`, ours (`shrink`, or `shrink_free` in free form), a rival, or `best_rival`, which is the rival with the fewest leaves.
      rule: string | How a rival passed. `strict` is the default test of `shrink`. Under `lenient`, a validation loss no higher than ours also passes.
      setting: string | The original's tuned setting, or the name of the best rival.
      leaves: integer | leaves | The model's size. A rival that never passed has the original's.
      flash: number | bytes | A bound on the model's size as compiled C.
      seconds: number | seconds | The processor time of the method's whole search.
      latency: number | microseconds a row | The time to predict in the model's own library.
      test_loss: number | the original's loss | The loss on which the original was trained, on the test rows.
      excess: number | % | How far that loss is above the original's.
      auc: number | fraction | The area under the ROC curve, as a mean over each class against the rest.
      accuracy: number | % | The test accuracy.
  shrink_curves:
    about: Test loss against size, on the first split.
    row: dataset, method and size
    columns: *models
  shrink_summary:
    about: Those results over the tables of a group. A table's runs are averaged first.
    row: group, family and measure
    columns:
      group: *group
      family: string | The originals. `boosting` is LightGBM, XGBoost and histogram boosting together, and `_free` means that ours is in free form.
      measure: string | `leaves_x`, `flash_x` and `latency_x` are the ratio of x's to ours, where x is the best rival, retraining or the original. `excess_`, `auc_` and `accuracy_` are the change from the original in that column of `shrink.csv`, for `ours` or the best `rival`.
      mean: number | ratio or change, by `measure` | The mean over the tables. It is geometric for a ratio.
      low: number | as `mean` | The lower end of its 95% interval.
      high: number | as `mean` | The upper end.
      median: number | as `mean` | The median over the tables.
      worst: number | as `mean` | The worst single run.
      losses: integer | tables | Those with a ratio below 1, or a change for the worse.
      tables: integer | tables | The number of tables.
      runs: integer | runs | The number of runs, each of which is one original on one split.
