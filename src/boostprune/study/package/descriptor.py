"""Describe the files that a run has, as a Frictionless Data Package and as a page made from it."""

import json
import re
from pathlib import Path
from typing import Any, Literal

import jinja2
import pandas as pd

from boostprune.core.files import write_text
from boostprune.output.tidy import read_csv
from boostprune.study.headlines import HEADLINES
from boostprune.study.layout import placed
from boostprune.study.package.catalogue import FileKind, file_kinds, kind_of, report_tables, view_of
from boostprune.study.thesis.numbers import SPLITS

PAGE, DESCRIPTOR = "README.md", "datapackage.json"
_SUFFIX = r"\.csv(\.gz)?$"


def write_package(
    results: Path, figures: Path, name: str, runs: tuple[str, ...] = ()
) -> list[Path]:
    """Write both files into `results` and return their paths, unless it has no result yet.

    The links hold where the folders are `results/<name>` and `figures/<name>`. `runs` are
    subfolders with a package of their own.
    """
    package = describe(results, figures, name) | {"runs": list(runs)}
    package["unknown"] = [path for path in package["unknown"] if path.split("/")[0] not in runs]
    if not package["resources"]:
        return []
    write_text(results / DESCRIPTOR, json.dumps(package, indent=1, ensure_ascii=False) + "\n")
    write_text(results / PAGE, as_page(package))
    return [results / PAGE, results / DESCRIPTOR]


def describe(results: Path, figures: Path, name: str) -> dict[str, Any]:
    """Return the Data Package. It has keys of our own too, from which the page is made."""
    paths = sorted(path.relative_to(results).as_posix() for path in results.rglob("[!.]*.csv*"))
    kinds = {path: kind_of(re.sub(_SUFFIX, "", path)) for path in paths if re.search(_SUFFIX, path)}
    resources = [
        _resource(results, path, kind)
        for kind in file_kinds().values()
        for path in kinds
        if kinds[path] is kind
    ]
    _make_names_unique(resources)
    summaries = {Path(own["path"]).stem: own["path"] for own in resources if not own["perDataset"]}
    return {
        "profile": "tabular-data-package",
        "name": f"boostprune-{name.lower().replace('/', '-')}",
        "title": f"What is in results/{name}",
        "description": "A run of boostprune. run.json has its config, commit and libraries.",
        "scope": _scope(results, summaries),
        "reports": sorted(path.name for path in results.glob("*report.html")),
        "views": _views(results, figures, name, summaries) + _report_views(results, summaries),
        "headlines": _headlines(results, summaries),
        "headlinesElsewhere": _headlines_elsewhere(summaries),
        "resources": resources,
        "unknown": [path for path, kind in kinds.items() if kind is None],
    }


def as_page(package: dict[str, Any]) -> str:
    """Return a package as Markdown. Files of one kind share one table of their columns."""
    sections: dict[str, dict[str, dict[str, Any]]] = {}
    for resource in package["resources"]:
        kinds = sections.setdefault(resource["section"], {})
        kind = kinds.setdefault(resource["kind"], resource | {"folders": {}, "fields": {}})
        folder = resource["path"].rpartition("/")[0]
        kind["folders"].setdefault(folder, []).append(resource["path"])
        kind["fields"] |= {field["name"]: field for field in resource["schema"]["fields"]}
    template = Path(__file__).with_name("README.md.j2").read_text("utf-8")
    page = jinja2.Template(template, trim_blocks=True, undefined=jinja2.StrictUndefined)
    return page.render(package, sections=sections)


def _resource(results: Path, path: str, kind: FileKind) -> dict[str, Any]:
    columns = pd.read_csv(results / path, nrows=0).columns
    return {
        "name": re.sub(r"[^a-z0-9_.-]", "-", re.sub(_SUFFIX, "", path).lower()),
        "path": path,
        "description": f"{kind.about} It has one row for each {kind.row}.",
        "kind": kind.name,
        "section": kind.section,
        "perDataset": kind.per_dataset,
        "profile": "tabular-data-resource",
        "format": "csv",
        "encoding": "utf-8",
        **({"compression": "gz"} if path.endswith(".gz") else {}),
        "dialect": {"delimiter": ","},
        "schema": {"fields": [kind.field(column) for column in columns]},
    }


def _make_names_unique(resources: list[dict[str, Any]]) -> None:
    """Names are in lower case, and two datasets may differ only in case."""
    taken: set[str] = set()
    for resource in resources:
        while resource["name"] in taken:
            resource["name"] += "_"
        taken.add(resource["name"])


def _views(results: Path, figures: Path, name: str, paths: dict[str, str]) -> list[dict[str, Any]]:
    to_figures = "../" * (2 + name.count("/")) + f"figures/{name}"
    places: list[tuple[Literal["table", "figure"], Path, str, str]] = [
        ("table", results / "tables", "tables", ".md"),
        ("figure", figures, to_figures, ".png"),
    ]
    found: dict[tuple[int, str], dict[str, Any]] = {}
    for what, folder, link, suffix in places:
        for file in sorted(folder.rglob(f"[!.]*{suffix}")):
            stem = file.relative_to(folder).with_suffix("").as_posix()
            if (view := view_of(what, stem, paths)) and view.data in paths:
                about = {"title": view.title, "thesis": view.is_the_thesiss, "shows": view.shows}
                first = about | {"data": paths[view.data], "files": {}}
                entry = found.setdefault((view.place, view.data), first)
                entry["files"][f"{stem}{suffix}"] = f"{link}/{stem}{suffix}"
    return [found[key] for key in sorted(found)]


def _report_views(results: Path, paths: dict[str, str]) -> list[dict[str, Any]]:
    pages = {path.name: path.read_text("utf-8") for path in sorted(results.glob("*report.html"))}
    return [
        {"title": title, "thesis": False, "shows": shows, "data": paths[data], "files": files}
        for title, data, shows in report_tables()
        if data in paths
        and (files := {name: name for name, page in pages.items() if f'"{paths[data]}"' in page})
    ]


def _scope(results: Path, paths: dict[str, str]) -> str:
    """Say how large the run is, so that a trial is not taken for the replication."""
    if "test_error" not in paths:
        return ""
    errors = read_csv(results / paths["test_error"])
    n_datasets = errors["dataset"].nunique()
    return (
        f"This run has {n_datasets} dataset{'s' * (n_datasets > 1)} of {errors['n'].min()} splits, "
        f"and the thesis 27 of {SPLITS}. Tables 2 and 3, Figures 7 and 11-19 and the savings have "
        "sizes of their own, whatever the run's."
    )


def _headlines(results: Path, paths: dict[str, str]) -> list[dict[str, Any]]:
    def read(name: str) -> pd.DataFrame:
        return read_csv(results / paths[name])

    return [
        {
            "title": headline.title,
            "sentence": sentence,
            "sources": [
                source._asdict() | {"file": paths[source.file]} for source in headline.sources
            ],
        }
        for headline in HEADLINES
        if all(source.file in paths for source in headline.sources)
        and (sentence := headline.sentence(read))
    ]


def _headlines_elsewhere(paths: dict[str, str]) -> list[dict[str, Any]]:
    """Point from a run of the thesis to the project's headlines that other runs give."""
    return [
        {
            "title": headline.title,
            "where": headline.elsewhere,
            "sources": [
                source._asdict() | {"file": f"{placed(source.file)}.csv"}
                for source in headline.sources
            ],
        }
        for headline in HEADLINES
        if headline.elsewhere and "test_error" in paths and headline.sources[0].file not in paths
    ]
