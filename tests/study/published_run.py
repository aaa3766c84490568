"""The published run, as today's code lays it out and analyses its splits."""

import json
import re
import shutil

import frictionless
import numpy as np
import pandas as pd

from boostprune.output.tidy import read_csv, write_csv
from boostprune.study.engine.config import load_config
from boostprune.study.engine.job import Job
from boostprune.study.layout import placed
from boostprune.study.render.markup import Cell
from boostprune.study.render.outputs import Outputs
from boostprune.study.report import report
from boostprune.study.savings.analysis import write_tests
from boostprune.study.shift.distances import against_fisher, write_distances
from boostprune.study.thesis.boosting_or_bagging import boosting_or_bagging
from boostprune.study.thesis.comparison import comparison
from boostprune.study.thesis.numbers import PRUNERS
from boostprune.study.thesis.tables import results

TABLES = [[21, "table4", "table5"], [31, "table6", "table7"], [51, "table8", "table9"]]
FAIR_VOTES = ["majority", "weighted"]


def splits(root, experiment="", datasets=("*",)):
    """The paths of an experiment's published splits."""
    folder = root / "results/published" / experiment / "datasets"
    return sorted(path for name in datasets for path in folder.glob(f"{name}.csv.gz"))


def job(folder, inputs, **settings):
    """A job that writes to the study `own` in a folder."""
    places = {kind: str(folder / kind / "own") for kind in ("results", "figures")}
    return Job(places | {"significance": 0.05, "notice": ""} | settings, "", inputs, {})


def read_markdown(path):
    """The cells and the caption of a table."""

    def plain(text):
        return re.sub(r"\\(.)", r"\1", text.strip())

    def cell(text):
        marked = re.fullmatch(r"\*\*(.*)\*\*|<ins>(.*)</ins>", text.strip())
        return Cell(plain(marked[marked.lastindex]), marked.lastindex) if marked else plain(text)

    caption, _, body = path.read_text().rpartition("\n\n")
    header, _, *rows = (re.split(r"(?<!\\)\|", line)[1:-1] for line in body.splitlines())
    cells = [list(map(cell, row)) for row in rows]
    return pd.DataFrame(cells, columns=list(map(plain, header))), plain(caption)


def judge_bagging(folder, behind):
    """Analyse made-up splits on which boosting is some points `behind`, by the label noise."""
    rng, arms, rows = np.random.default_rng(0), [], []
    for noise, gap in behind.items():
        for ensemble, method in (("boosting", "early_stopping"), ("bagging", "orientation")):
            arms.append([arm := f"{ensemble} label_noise={noise}", ensemble, noise])
            rows += [
                (
                    f"d{dataset}",
                    arm,
                    name,
                    k,
                    dataset + rng.random() + gap * (ensemble != "bagging"),
                )
                for dataset in range(10)
                for name, k in (("full", 101), (method, 21))
            ]
    scores = pd.DataFrame(rows, columns=["dataset", "arm", "method", "k", "test_error"])
    write_csv(folder / "scores.csv", scores.assign(split=0, objective=1.0))
    boosting_or_bagging(job(folder, {"scores": [folder / "scores.csv"]}, arms=arms))
    return read_csv(folder / "results/own/boosting_or_bagging/boosting_or_bagging.csv")


def distances(root, name):
    """Fisher's distance against the others, at the default k and λ of a study of shift."""
    published = root / "results/published"
    if name == "shift":
        scores = read_csv(sorted(published.glob("shift/*/*.csv.gz"))).query("k == 6")
    else:
        scores = read_csv(published / f"images/{name}_runs.csv")
    strata = {"shift": None, "shift_images": "domain", "shift_images_single": "source"}[name]
    return against_fisher(scores.query("weight == 1"), strata)


def copy_results(root, folder):
    """Give the study `own` in a folder the published CSV files, and return where they are."""
    published, own = root / "results/published", folder / "results/own"
    for path in published.glob("**/*.csv"):
        if path.stem not in ("savings_shrunk_curves", "savings_shrunk_early"):  # mere copies
            target = own / f"{placed(path.stem)}.csv"
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, target)
    return own


def rebuild(root, folder):
    """Make the whole study `own` in a folder, and return where its results are."""
    published, own = root / "results/published", copy_results(root, folder)
    for path in published.glob("**/tables/*.md"):
        if path.stem not in ("savings_shrunk_kept", "savings_early"):
            Outputs(str(own), "").table(path.stem, *read_markdown(path))
    for figures in (root / "figures/published", root / "figures/published/images"):
        ignored = shutil.ignore_patterns("*.pdf", "images")
        shutil.copytree(figures, folder / "figures/own", ignore=ignored, dirs_exist_ok=True)
    for experiment in ("", "bagging", "shift/networks", "shift/trees"):
        first = min((published / experiment).glob("**/*.csv.gz" if experiment else "datasets/*"))
        (own / first.relative_to(published)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(first, own / first.relative_to(published))
    inputs = {"scores": splits(root), "variants": splits(root, "variants")}
    index = pd.DataFrame({"dataset": [path.name.split(".")[0] for path in splits(root)]})
    inputs["indexes"] = [folder / "index.csv"]  # none is published
    write_csv(folder / "index.csv", index.assign(split=0, n_train=9, n_test=1, splitting="folds"))
    settings = {"tables": TABLES, "methods": ["early_stopping", *PRUNERS], "fair_votes": FAIR_VOTES}
    results(job(folder, inputs, vote="mixed", **settings))
    comparison(job(folder, inputs, vote="mixed"))
    judge_bagging(folder, {0.0: -2, 0.2: 2})
    for name in ("savings", "savings_shrunk"):
        write_tests(Outputs(str(own), ""), name, read_csv(published / f"{name}_budgets.csv"), 0.05)
    for name in ("shift", "shift_images", "shift_images_single"):
        write_distances(Outputs(str(own), ""), name, distances(root, name), "as published")
    return own


def write_report(root, folder, **config):
    """Write the extended report of the study that `rebuild` made, and return it."""
    config = load_config(root, {"vote": "mixed"} | config)
    settings = {"name": "report", "config": config, "tables": TABLES}
    settings |= {"fair_votes": FAIR_VOTES, "extended": True, "shift": ["shift", "shift_images"]}
    report(job(folder, {"template": root / "workflow/report/report.html.j2"}, **settings))
    return (folder / "results/own/report.html").read_text()


def undescribed(results):
    """The files and columns of a run that its Data Package does not explain."""
    package = json.loads((results / "datapackage.json").read_bytes())
    assert package["resources"]
    return package["unknown"] + [
        f"{resource['path']}: {field['name']}"
        for resource in package["resources"]
        for field in resource["schema"]["fields"]
        if "description" not in field
    ]


def invalid(results):
    """What the `frictionless` tool finds wrong in a run."""
    found = frictionless.validate(str(results / "datapackage.json"))
    return found.flatten(["taskNumber", "type", "message"])
