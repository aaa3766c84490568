"""Tables 4-9, and the rank tests with their diagrams (Figures 8-10)."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from boostprune.output import style
from boostprune.output.tidy import read_csv
from boostprune.study.engine.job import Job
from boostprune.study.render.captions import MARKS, VOTE_IN_WORDS, headed
from boostprune.study.render.cd_diagram import cd_diagram
from boostprune.study.render.markup import ranked_cells
from boostprune.study.render.outputs import Outputs, analysis
from boostprune.study.statistics.comparisons import all_pairs, nemenyi_p, rank_methods
from boostprune.study.statistics.resampled import overlaps, t_tests
from boostprune.study.statistics.summary import by_method, summarise, with_vote
from boostprune.study.statistics.votes import BASELINES
from boostprune.study.thesis.numbers import CORRECTIONS, POOL_SIZE, corrections_key, published

_PRINTED = (
    "Our values are never corrected. Where the thesis seems to misprint its own, what it prints "
    "follows in brackets."
)
_ONE_VOTE_FILES = ("test_error_by_vote", "ranks_by_vote", "paired_by_vote")


@analysis
def results(job: Job, out: Outputs) -> None:
    """Write the means, their tables, and the tests at each k.

    The settings' `fair_votes` are further votes under which the errors are tabled and ranked.
    """
    scores, fair_votes = read_csv(job.input["scores"]), job.settings["fair_votes"]
    _write_objective(job, out, scores)
    error, ranks, paired = _write_errors(job, out, scores, "")
    ranks["thesis_mean_rank"] = np.concatenate(
        [_printed_ranks(by_method(at_k), k) for k, at_k in error.groupby("k")]
    )
    out.csv("test_error", error)
    out.csv("ranks", ranks)
    out.csv("paired", paired)
    out.csv("paired_t_tests", _t_tests(job, scores))
    _write_ranks(job, out, ranks)
    fair = [
        _write_errors(job, replace(out, vote=vote), with_vote(scores, vote), f"_{vote}")
        for vote in fair_votes
    ]
    for name, parts in zip(_ONE_VOTE_FILES, zip(*fair, strict=True), strict=False):
        out.csv(name, pd.concat(parts, keys=fair_votes, names=["vote"]).reset_index("vote"))
    if not fair_votes:
        out.remove_csvs(_ONE_VOTE_FILES)
    made = [objective_name for _, objective_name, _ in job.settings["tables"]]
    for k, _, error_name in job.settings["tables"]:
        for suffix in ("", *(f"_{vote}" for vote in fair_votes)):
            made += [error_name + suffix, f"cd_k{k}{suffix}"]
    out.remove_others(r"(table[4-9]|(objective|test_error|cd)_k\d+)(_majority|_weighted)?", made)


def _write_objective(job: Job, out: Outputs, scores: pd.DataFrame) -> None:
    """Mark the cells that a reader would find far from the thesis's because of its misprints."""
    objective = summarise(scores, "objective")
    out.csv("objective", objective)
    errata = published("objective").dropna(subset="erratum").merge(objective)
    if not scores.loc[scores["method"] == "full", "k"].eq(POOL_SIZE).all():
        errata = errata[:0]
    for k, name, _ in job.settings["tables"]:
        at_k, marked = objective[objective["k"] == k], errata[errata["k"] == k]
        cells = ranked_cells(by_method(at_k))
        for row in marked.itertuples():
            cell = cells.loc[row.dataset, row.method]
            mark = CORRECTIONS[row.erratum][0]
            cells.loc[row.dataset, row.method] = replace(
                cell, text=f"{cell.text} ({row.printed:.2f}){mark}"
            )
        caption = (
            f"Mean training g̃ {_where(k, at_k)} The full pool's is scaled by (k/T)^2. "
            f"{_PRINTED * bool(len(marked))} "
            f"{corrections_key(marked['erratum'])} {job.settings['notice']}"
        )
        out.table(name, _laid_out(job, cells), caption)


def _write_errors(
    job: Job, out: Outputs, scores: pd.DataFrame, suffix: str
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Write each k's table and diagram. Return the means, the ranks and the tests of pairs."""
    error, alpha = summarise(scores, "test_error"), job.settings["significance"]
    ranks, pairs = {}, {}
    for k, _, name in job.settings["tables"]:
        at_k = error[error["k"] == k]
        means = by_method(at_k)
        caption = (
            f"Test error (%, mean ± sd) {_where(k, at_k)} {VOTE_IN_WORDS[out.vote]} "
            f"{job.settings['notice']}"
        )
        cells = ranked_cells(means, by_method(at_k, values="sd"))
        out.table(name + suffix, _laid_out(job, cells), caption)
        ranking = rank_methods(means, alpha)
        out.figure(f"cd_k{k}{suffix}", cd_diagram(ranking, f"Test error at k = {k}"))
        ranks[k], pairs[k] = ranking.table(), all_pairs(means, alpha)
        nemenyi = {} if ranking.note else nemenyi_p(means).stack().to_dict()
        named = zip(pairs[k]["method"], pairs[k]["reference"], strict=True)
        pairs[k]["nemenyi_p"] = [nemenyi.get(pair, float("nan")) for pair in named]
    return error, _by_k(ranks), _by_k(pairs)


def _t_tests(job: Job, scores: pd.DataFrame) -> pd.DataFrame:
    """Test each method against the baselines before it, on each dataset."""
    methods, is_full = style.in_order(scores["method"]), scores["method"] == "full"
    pairs = [(method, base) for base, method in combinations(methods, 2) if base in BASELINES]
    overlap, alpha = overlaps(read_csv(job.input["indexes"])), job.settings["significance"]
    return _by_k(
        {
            k: t_tests(scores[is_full | (scores["k"] == k)], "test_error", pairs, overlap, alpha)
            for k, _, _ in job.settings["tables"]
        }
    )


def _laid_out(job: Job, cells: pd.DataFrame) -> pd.DataFrame:
    return headed(cells[["full", *job.settings["methods"]]])


def _by_k(tables: dict[int, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["k"]).reset_index("k")


def _where(k: int, summary: pd.DataFrame) -> str:
    return f"at k = {k}, over {summary['n'].min()} splits. {MARKS}"


def _write_ranks(job: Job, out: Outputs, ranks: pd.DataFrame) -> None:
    text = [
        f"{ours:.2f}" + f" / {theirs:.2f}" * (theirs == theirs)
        for ours, theirs in zip(ranks["mean_rank"], ranks["thesis_mean_rank"], strict=True)
    ]
    caption = "Mean rank by test error, where 1 is the best. "
    if ranks["thesis_mean_rank"].notna().any():
        caption += "After a slash is the thesis's own, on those of these datasets that it has. "
    layout = _laid_out(job, by_method(ranks.assign(text=text), "k", "text"))
    out.table("ranks", layout, caption + VOTE_IN_WORDS[out.vote])


def _printed_ranks(means: pd.DataFrame, k: int) -> np.ndarray:
    """Rank the same methods on those of the datasets that the thesis has."""
    printed = published("test_error")
    printed = printed[(printed["k"] == k) & printed["dataset"].isin(means.index)]
    if not set(means) <= set(printed["method"]):
        return np.full(means.shape[1], np.nan)
    return by_method(printed)[means.columns].rank(axis=1).mean().to_numpy()
