import inspect

import numpy as np
import pytest
from sklearn.datasets import load_digits, make_classification

import boostprune as bp
from boostprune.core.files import write_archive
from boostprune.output.tidy import read_csv
from boostprune.study.datasets.domains import heart_hospital, office_caltech, rotated_digits
from boostprune.study.engine.job import Job
from boostprune.study.shift import pools, scores

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
X, Y = make_classification(150, 5, n_informative=3, n_classes=3, flip_y=0.1, random_state=0)
TARGET = 1.5 * X[:40] + 0.5


def test_target_labels_cannot_reach_the_selection(tmp_path):
    assert not any(
        "y_target" in inspect.signature(f).parameters for f in (bp.prune, bp.PrunedEnsemble.fit)
    )
    domain, tables = np.arange(150) % 2, []
    settings = {
        "dataset": "d",
        "pool": "networks",
        "seed": 0,
        "seeds": 1,
        "members": 6,
        "k": 3,
        "ks": [2],
    }
    settings |= {"weight": 1.0, "weights": [3.0], "data_key": "", "pools_key": ""}
    files = {name: str(tmp_path / name) for name in ("data", "pools", "scores")}
    for y in (Y, np.where(domain == 0, (Y + 1) % 3, Y)):
        write_archive(files["data"], "domains", "", {"X": X, "y": y, "domain": domain}, ["a", "b"])
        pools.train(Job(settings, "", files, {"archive": files["pools"]}))
        scores.score(Job(settings, "", {"pools": [files["pools"]]}, files))
        tables.append(read_csv(files["scores"]).query("domain == 'a'").set_index("method"))
    honest, relabelled = (table.drop("oracle") for table in tables)
    assert honest["members"].equals(relabelled["members"])
    assert not honest["error"].equals(relabelled["error"])
    assert tables[0].loc["oracle", "error"] <= honest.query("k == 3")["error"].min()


def test_random_subsets_do_not_depend_on_what_the_solvers_draw():
    settings = {"pool": "trees", "members": 6, "k": 2, "ks": [3, 4], "weight": 1.0, "rules": {}}
    pool = pools.train_pool(X, Y, TARGET, settings, np.random.default_rng(0))

    def random_subsets(weights):
        choices = scores.choose(pool, settings | {"weights": weights}, np.random.default_rng(0))
        return [np.array(c["subsets"]).tolist() for c in choices if c["method"] == "random"]

    assert random_subsets([]) == random_subsets([0.1, 10.0])


def test_each_digit_is_in_one_domain(monkeypatch):
    monkeypatch.setattr("scipy.ndimage.rotate", lambda images, *_, **__: images)
    domains = rotated_digits(np.random.default_rng(0))
    dealt = [
        (*image, label) for X, y in domains.values() for image, label in zip(X, y, strict=True)
    ]
    X, y = load_digits(return_X_y=True)
    assert len(domains) == 4
    assert sorted(dealt) == sorted(map(tuple, np.column_stack([X, y])))


def test_the_real_domains_have_their_published_counts(shared):
    X, y = heart_hospital(
        (shared / "shift/heart-hospitals/processed.switzerland.data").read_bytes()
    )
    assert (len(y), y.sum(), np.isnan(X[:, 4]).all()) == (123, 115, True)
    X, y = office_caltech((shared / "shift/office-caltech10/dslr_SURF_L10.mat").read_bytes())
    assert (X.shape, set(y)) == ((157, 800), set(range(10)))
