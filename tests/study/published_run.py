"""The published run, as today's code analyses and reports it."""

import json
import re
import shutil
from itertools import product

import frictionless
import pandas as pd

from boostprune.output.tidy import write_csv
from boostprune.study.engine.config import load_config
from boostprune.study.engine.job import Job
from boostprune.study.render.markup import Cell
from boostprune.study.report import report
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


def rebuild(root, folder):
    """Make the study `own` in a folder from the published one, and return where its results are.

    It has the run on images too, and today's code analyses the thesis's splits anew.
    """
    left_out = shutil.ignore_patterns("*.pdf", "*.json", "README.md", "report.html", "images")
    for kind, part in product(("results", "figures"), ("published", "published/images")):
        shutil.copytree(
            root / kind / part, folder / kind / "own", ignore=left_out, dirs_exist_ok=True
        )
    inputs = {"scores": splits(root), "variants": splits(root, "variants")}
    index = pd.DataFrame({"dataset": [path.name.split(".")[0] for path in splits(root)]})
    inputs["indexes"] = [folder / "index.csv"]  # none is published
    write_csv(folder / "index.csv", index.assign(split=0, n_train=9, n_test=1, splitting="folds"))
    settings = {"tables": TABLES, "methods": ["early_stopping", *PRUNERS], "fair_votes": FAIR_VOTES}
    results(job(folder, inputs, vote="mixed", **settings))
    comparison(job(folder, inputs, vote="mixed"))
    return folder / "results/own"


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
