"""Wording and the way of loading retrain nothing, and whatever can alter a result does."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from test_groups import visits
from test_plan import make, plan, recomputed  # noqa: F401

from boostprune.core.files import read_archive, write_archive
from boostprune.study.engine import code_hash
from boostprune.study.engine.plan import file_hash
from boostprune.study.folds import load_fold
from boostprune.study.stages import own_data

SMALL = {"ensemble": {"class": "RandomForestClassifier"}, "n_estimators": 3, "ks": [1], "folds": 2}
RETRAINED = {"data", "splits", "pools", "random", "scores"}


@pytest.mark.parametrize(
    ("code", "old", "new", "counts"),
    [
        ("raise ValueError('Cannot')", "Cannot", "Could not", False),
        ("raise ValueError('Bad')", "'Bad'", "f'{k} is ' + 'bad' * k", False),
        ("raise OSError(', '.join([f'No {len(k)}', *k]) + '.')", "No", "Not", False),
        ("a = 'Fix it'; b = f'Bad. {a}'; raise ValueError(b)", "Fix", "Mend", False),
        ("print('one' if k else 'two', file=sys.stderr)", "one", "three", False),
        ("warnings.warn(f'few {len(k)}', UserWarning)", "few", "only", False),
        ("LOGGER.info('at %d', k)", "at", "now at", False),
        ("try: g()\n except OSError as e: raise TypeError(f'Bad {e}') from e", "Bad", "Odd", False),
        ("if k > 1: raise ValueError('Bad')", "1", "2", True),
        ("raise ValueError('Bad')", "ValueError", "KeyError", True),
        ("raise StopIteration(k)", "(k)", "(k + 1)", True),
        ("print(f'drew {rng.random(1)}')", "1", "2", True),
        ("print(f'drew {rng.choice(\"ab\")}')", "ab", "abc", True),
        ("print(f'{rng.random()}' if k > 1 else '')", "1", "2", True),
        ("print(f'{(k := 1)}')", "1", "2", True),
        ("print('one', file=k)", "one", "two", True),
        ("a = 'gini'; print(a); return g(a)", "gini", "entropy", True),
        ("tell('gini')", "gini", "entropy", True),
        ("return 'gini'", "gini", "entropy", True),
        ("try: raise OSError('ab')\n except OSError as e: return len(str(e))", "ab", "abc", True),
    ],
)
def test_only_the_wording_of_a_plugin_is_left_out(tmp_path, code, old, new, counts):
    hashes = set()
    for name, body in {"before": code, "after": code.replace(old, new)}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "mine.py").write_text(f"def f(k, rng):\n {body}\n")
        hashes.add(code_hash._closure("mine", tmp_path / name)[0])
    assert (len(hashes) == 2) == counts


def test_rewording_every_error_of_the_package_reruns_nothing(plan, tmp_path, monkeypatch):  # noqa: F811
    before, copy = plan(), tmp_path / "boostprune"
    shutil.copytree(code_hash._PACKAGE, copy, ignore=shutil.ignore_patterns("__pycache__"))
    n_reworded = 0
    for path in copy.rglob("*.py"):
        pattern = r'(raise \w+\(\s*f?"|Cannot download)(?=\w| )'
        text, count = re.subn(pattern, r"\1Alas", path.read_text())
        path.write_text(text)
        n_reworded += count
    monkeypatch.setattr(code_hash, "_PACKAGE", copy)
    assert n_reworded > 200
    assert recomputed(before, plan()) == set()


@pytest.fixture
def study_of(plan):  # noqa: F811
    def study(table, newline="\n", **reading):
        table.to_csv("t.csv", index=False, lineterminator=newline)
        file_hash.cache_clear()
        entry = {"name": "t", "path": "t.csv", "target": "y", "groups": "patient"} | reading
        return plan(datasets=[entry], methods=["random"], **SMALL)

    return study


def finish(study):
    make(study, study.scores()[0])
    return Path(study.scores()[0]).read_bytes()


def test_the_same_rows_saved_otherwise_keep_their_pools_and_lead_to_the_new_file(study_of):
    table = visits(12)
    scores = finish(first := study_of(table))
    turned = table[::-1].reset_index(drop=True).replace({"y": {"ill": "sick"}})
    second = study_of(turned, "\r\n")
    assert recomputed(first, second) == {"data", "scores"}
    assert finish(second) == scores
    assert study_of(turned, "\r\n").steps.keys() == second.steps.keys()
    fold = load_fold(second.results, "t", 0)
    assert list(fold.class_names[fold.pool.y_test]) == list(turned["y"][fold.test_rows])


@pytest.mark.parametrize(
    ("column", "value"), [("a", np.nan), ("b", 0.5), ("y", "other"), ("patient", "P99")]
)
def test_one_changed_cell_retrains(study_of, column, value):
    table = visits(12)
    finish(first := study_of(table))
    table.loc[0, column] = value
    assert recomputed(first, study_of(table)) == RETRAINED


@pytest.mark.parametrize(("factor", "expected"), [(1, {"data", "scores"}), (2, RETRAINED)])
def test_an_edited_reader_retrains_if_it_reads_otherwise(study_of, monkeypatch, factor, expected):
    finish(first := study_of(table := visits(12)))
    closure, load_table = code_hash._closure, own_data.load_table

    def edited(*arguments, **options):
        X, y = load_table(*arguments, **options)
        return X.assign(a=X["a"] * factor), y

    def rehashed(module, root):
        digest, packages = closure(module, root)
        return digest + "edited" * module.endswith("own_data"), packages

    monkeypatch.setattr(own_data, "load_table", edited)
    monkeypatch.setattr(code_hash, "_closure", rehashed)
    before = set(Path().rglob("*"))
    assert recomputed(first, study_of(table)) == expected
    assert set(Path().rglob("*")) == before


def test_an_unreadable_file_or_a_damaged_load_is_never_taken_for_the_same(study_of):
    finish(first := study_of(table := visits(12)))
    assert recomputed(first, study_of(table.drop(columns="y"))) == RETRAINED
    Path(first.data["t"].path).write_bytes(b"damaged")
    assert recomputed(first, study_of(table, "\r\n")) == RETRAINED


def test_a_download_is_expected_to_be_the_reference_copy_and_is_then_checked(plan):  # noqa: F811
    finish(first := plan(methods=["random"], **SMALL))
    sources = first.config["sources"]
    online = {"wine": sources["wine"] | {"bundled": False}}
    second = plan(methods=["random"], sources=online, **SMALL)
    load = second.data["wine"]
    assert load.settings["route"] == "online"
    assert recomputed(first, second) == {"data", "scores"}
    arrays, about = read_archive(first.data["wine"].path, "data")
    write_archive(load.path, "data", load.key, arrays | {"X": arrays["X"] + 1}, about)
    with pytest.raises(ValueError, match="differs from what its pools were trained on"):
        finish(second)
    assert recomputed(first, plan(methods=["random"], sources=online, **SMALL)) == RETRAINED
