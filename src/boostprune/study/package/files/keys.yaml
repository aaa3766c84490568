# The columns that mean the same in every file. A file's own entry goes before these.
# A column is "type | unit | meaning", or "type | meaning" if it is no quantity.
# A column `x_interval` needs no entry: it is half the 95% interval of the column `x`.
dataset: string | The dataset's name.
split: integer | index from 0 | The split into training and test rows. Split s is fold `s % folds` of repeat `s // folds`.
method: string | The pruner. `full` is the whole pool, and `early_stopping` its first k members.
k: integer | members | How many members are kept.
T: integer | members | The size of the whole pool.
arm: string | The experiment's arm, which is one setting of what it varies. Empty if it varies nothing.
metric: string | The metric, as the config names it.
vote: string | Who votes with weights. `mixed` is only the full pool and early stopping, `majority` nobody, and `weighted` all.
basis: string | Whose numbers the row rests on. `printed` is the thesis's own, and `mixed`, `majority` and `weighted` are ours under that vote.
seed: integer | index from 0 | The pool's number. Each is trained apart.
domain: string | The target domain, which training never saw.
