"""Tables 4-9, and the rank tests with their diagrams (Figures 8-10)."""

import numpy as np
import pandas as pd

from boostprune.output.tidy import read_csv
from boostprune.study.engine.job import Job
from boostprune.study.render.captions import MARKS, VOTE_IN_WORDS, headed
from boostprune.study.render.cd_diagram import cd_diagram
from boostprune.study.render.markup import ranked_cells
from boostprune.study.render.outputs import Outputs, analysis
from boostprune.study.statistics.comparisons import all_pairs, nemenyi_p, rank_methods
from boostprune.study.statistics.summary import by_method, summarise
from boostprune.study.thesis.numbers import published


@analysis
def results(job: Job, out: Outputs) -> None:
    """Write the means, their tables, and the tests at each k."""
    scores = read_csv(job.input["scores"])
    objective, error = summarise(scores, "objective"), summarise(scores, "test_error")
    out.csv("objective", objective)
    out.csv("test_error", error)
    alpha, notice = job.settings["significance"], job.settings["notice"]
    ranks, pairs = [], []
    for k, objective_name, error_name in job.settings["tables"]:
        at_k = error[error["k"] == k]
        means = by_method(at_k)
        where = f"at k = {k}, over {at_k['n'].min()} splits. {MARKS}"
        caption = f"Mean training g̃ {where} The full pool's is scaled by (k/T)^2. {notice}"
        cells = ranked_cells(by_method(objective[objective["k"] == k]))
        out.table(objective_name, headed(cells), caption)
        cells = ranked_cells(means, by_method(at_k, values="sd"))
        voting = VOTE_IN_WORDS[job.settings["vote"]]
        out.table(error_name, headed(cells), f"Test error (%, mean ± sd) {where} {voting} {notice}")
        ranking = rank_methods(means, alpha)
        out.figure(f"cd_k{k}", cd_diagram(ranking, f"Test error at k = {k}"))
        ranks.append(ranking.table().assign(k=k, thesis_mean_rank=_printed_ranks(means, k)))
        paired = all_pairs(means, alpha)
        nemenyi = {} if ranking.note else nemenyi_p(means).stack().to_dict()
        named = zip(paired["method"], paired["reference"], strict=True)
        paired["nemenyi_p"] = [nemenyi.get(pair, float("nan")) for pair in named]
        pairs.append(paired.assign(k=k))
    for name, parts in (("ranks", ranks), ("paired", pairs)):
        out.csv(name, pd.concat(parts).set_index("k").reset_index())
    both = pd.concat(ranks)
    both["text"] = [
        f"{ours:.2f}" + f" / {theirs:.2f}" * (theirs == theirs)
        for ours, theirs in zip(both["mean_rank"], both["thesis_mean_rank"], strict=True)
    ]
    caption = "Mean rank by test error, where 1 is the best. The thesis's own follows a slash."
    out.table("ranks", headed(by_method(both, "k", "text")), f"{caption} {voting}")
    made = [name for k, *names in job.settings["tables"] for name in (*names, f"cd_k{k}")]
    out.remove_others(r"table[4-9]|(objective|test_error|cd)_k\d+", made)


def _printed_ranks(means: pd.DataFrame, k: int) -> np.ndarray | float:
    """Rank the same methods on those of the datasets that the thesis has."""
    printed = published("test_error")
    printed = printed[(printed["k"] == k) & printed["dataset"].isin(means.index)]
    if not set(means) <= set(printed["method"]):
        return np.nan
    return by_method(printed)[means.columns].rank(axis=1).mean().to_numpy()
