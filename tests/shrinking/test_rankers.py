import numpy as np
import pytest
from sklearn.metrics import ndcg_score

from boostprune import compare_models, count_leaves, shrink, shrink_curve
from boostprune.scoring.ranking import ndcg
from boostprune.shrinking.read import read_task
from boostprune.shrinking.sampling import sample

pytestmark = pytest.mark.filterwarnings("ignore")


def queries(count, seed):
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(count), rng.integers(4, 16, count))
    X = rng.normal(size=(len(groups), 5))
    signal = X[:, 0] + X[:, 1] * (X[:, 2] > 0) + rng.normal(0, 0.7, len(X))
    return {"X": X, "y": np.digitize(signal, [0.5, 1.5]), "groups": groups}


TRAIN, VALID, TEST = queries(250, 0), queries(300, 1), queries(400, 2)


def by_scikit_learn(scores, rows, depth=10):
    parts = [rows["groups"] == query for query in np.unique(rows["groups"])]
    gains = 2.0 ** rows["y"] - 1
    return np.mean([ndcg_score([gains[p]], [scores[p]], k=depth) for p in parts if gains[p].any()])


@pytest.fixture(scope="module", params=["lightgbm", "xgboost", "catboost"])
def ranker(request):
    library, (X, y, groups) = pytest.importorskip(request.param), TRAIN.values()
    if request.param == "lightgbm":
        return library.LGBMRanker(verbose=-1, n_jobs=1).fit(X, y, group=np.bincount(groups))
    if request.param == "xgboost":
        return library.XGBRanker(learning_rate=0.1, n_jobs=1).fit(X, y, qid=groups)
    model = library.CatBoostRanker(iterations=80, thread_count=1, allow_writing_files=False)
    return model.fit(X, y, group_id=groups, verbose=0)


@pytest.mark.parametrize("depth", [3, 10, None])
def test_ndcg_is_scikit_learns_with_ties_and_in_any_order(depth):
    order = np.random.default_rng(0).permutation(len(TEST["y"]))
    X, y, groups = (array[order] for array in TEST.values())
    found = ndcg(X[:, 0].round(), y, groups, np.ones(len(y)), depth)
    assert found.value == pytest.approx(by_scikit_learn(TEST["X"][:, 0].round(), TEST, depth))


def test_intervals_are_by_query():
    X, y, groups = TEST.values()
    each = [
        ndcg_score([2.0 ** y[groups == q] - 1], [X[groups == q, 0]], k=10)
        for q in np.unique(groups[y > 0])
    ]
    found = ndcg(X[:, 0], y, groups, np.ones(len(y))).standard_error
    assert found == pytest.approx(np.std(each) / len(each) ** 0.5, rel=0.3)


@pytest.mark.parametrize("size", [{"max_leaves": 100}, {}])
def test_a_small_ranker_ranks_as_well(ranker, size):
    small, report = shrink(ranker, **TRAIN, validation=VALID, return_report=True, **size)
    assert type(small) is type(ranker)
    assert count_leaves(small) <= size.get("max_leaves", count_leaves(ranker) / 3)
    before, after = (by_scikit_learn(m.predict(TEST["X"]), TEST) for m in (ranker, small))
    assert after > before - 0.015
    assert report.scoring == "ndcg@10"
    expected = by_scikit_learn(small.predict(VALID["X"]), VALID)
    assert report.table.loc["after", "score"] == pytest.approx(expected, abs=1e-4)
    (row,) = compare_models(ranker, small, **TEST).metrics.itertuples()
    assert (row.before, row.after) == pytest.approx((before, after), abs=1e-4)


@pytest.mark.slow
def test_the_rivals_rank_too_whatever_the_order_of_rows(ranker):
    order = np.random.default_rng(0).permutation(len(TRAIN["y"]))[:800]
    curve = shrink_curve(ranker, **{k: v[order] for k, v in TRAIN.items()}, validation=VALID)
    best = curve.groupby("method")["score"].max()
    assert best["retrained"] > best["original"] - 0.04


def test_a_sample_holds_whole_queries(ranker):
    taken, _ = sample(read_task(ranker, TRAIN).everything, 500, np.random.default_rng(0))
    kept, counts = np.unique(taken.queries, return_counts=True)
    assert 500 <= len(taken) < 520
    np.testing.assert_array_equal(counts, np.bincount(TRAIN["groups"])[kept])


def test_mistakes_with_groups(ranker):
    X, y, groups = TRAIN.values()
    for options, message in [
        ({}, "needs groups"),
        ({"groups": np.bincount(groups)}, "the queries' sizes"),
        (
            {"groups": groups, "validation": (VALID["X"], VALID["y"])},
            "y of validation needs groups",
        ),
        ({"groups": groups, "validation": VALID, "scoring": "r2"}, "A ranker's scoring"),
    ]:
        with pytest.raises(ValueError, match=message):
            shrink(ranker, X, y, max_leaves=50, **options)
