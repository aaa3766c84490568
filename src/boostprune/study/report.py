"""One HTML page that holds everything it shows."""

import base64
import os
import platform
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Literal
from urllib.parse import quote

import jinja2
import pandas as pd
import yaml
from markupsafe import Markup

from boostprune.core.files import write_text
from boostprune.output import style
from boostprune.output.tidy import read_csv
from boostprune.study.engine.job import Job
from boostprune.study.engine.record import commit
from boostprune.study.headlines import HEADLINES, Headline
from boostprune.study.layout import placed
from boostprune.study.package.catalogue import view_of
from boostprune.study.publish import IMAGES
from boostprune.study.render.captions import VOTE_IN_WORDS, counted
from boostprune.study.render.markup import to_html
from boostprune.study.render.outputs import Outputs, analysis
from boostprune.study.statistics.summary import by_method
from boostprune.study.statistics.votes import BASES
from boostprune.study.thesis.answers import QUESTIONS, vote_summary
from boostprune.study.thesis.numbers import CORRECTIONS, ERRATA, corrections_key
from boostprune.study.thesis.recipe import RECIPE

PACKAGES = "boostprune snakemake numpy scipy numba pandas scikit-learn scikit-posthocs matplotlib"
_MEASURES = {
    "objective_printed": "g̃ is within 15% of the value that the thesis prints",
    "objective": "g̃ is within 15% of that value after our corrections",
    "objective_close": "g̃ is within 5% after our corrections",
    "level": "The test error is within half the thesis's standard deviation",
    "variant_level": "The same in Table 2",
    "effect": "The pruners' difference from a baseline has the thesis's sign",
}
_QUANTITIES = {
    "test_error": "Test error, Tables 5, 7 and 9",
    "variant_test_error": "Test error, Table 2",
}
_DATA = Markup('<p class="data">{}</p>')


@analysis
def report(job: Job, out: Outputs) -> None:
    """Fill the template from the study's own files."""

    def csv(name: str, folder: str | None = None) -> pd.DataFrame:
        return read_csv(f"{folder or out.results}/{placed(name)}.csv")

    def link(name: str, folder: str | None = None) -> Markup:
        path = f"{placed(name)}.csv"
        address = quote(os.path.relpath(f"{folder or out.results}/{path}", out.results))
        return Markup('<a href="{}">{}</a>').format(address, path)

    def source(what: Literal["table", "figure"], name: str, folder: str | None = None) -> Markup:
        view = view_of(what, name, ["bagging_metrics"])
        assert view is not None, name
        return Markup("Data: {}").format(link(view.data, folder))

    def table(name: str, folder: str | None = None) -> Markup:
        content = Markup(Path(f"{folder or out.results}/tables/{name}.html").read_text("utf-8"))
        return content + _DATA.format(source("table", name, folder))

    def frame(rows: pd.DataFrame, name: str, **headings: str) -> Markup:
        return _frame(rows, **headings) + _DATA.format(Markup("Data: ") + link(name))

    def image(name: str, folder: str | None = None) -> str:
        content = Path(f"{folder or out.figures}/{name}.png").read_bytes()
        return f"data:image/png;base64,{base64.b64encode(content).decode()}"

    config = {key: value for key, value in job.settings["config"].items() if key != "plugins"}
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters["label"] = style.label
    page = environment.from_string(Path(job.input["template"]).read_text("utf-8")).render(
        csv=csv,
        findings=_findings(job, csv, (images := _images(job, out))),
        link=link,
        source=source,
        image=image,
        frame=frame,
        table=table,
        agreement=_agreement(csv("agreement")),
        effects=vote_summary(csv("vote_effect"), config["significance"]),
        pruned_votes=csv("vote_effect").query("reference == 'weighted_pruned'"),
        bases=BASES,
        recipe=_recipe(config),
        notice=job.settings["notice"],
        votes=VOTE_IN_WORDS,
        counted=counted,
        beside=_beside,
        config=config,
        config_text=yaml.safe_dump(config, default_flow_style=None, width=110),
        tables=job.settings["tables"],
        extended=job.settings["extended"],
        shift=job.settings["shift"],
        images=images,
        fair_votes=job.settings["fair_votes"],
        questions=QUESTIONS,
        errata=ERRATA,
        versions={"Python": platform.python_version(), **{p: version(p) for p in PACKAGES.split()}},
        commit=commit(),
    )
    write_text(f"{out.results}/{job.settings['name']}.html", page)


def _findings(
    job: Job, csv: Callable, images: dict | None
) -> list[tuple[Headline, str, str | None]]:
    """Return each headline that the report has the results for, its sentence, and their folder."""
    absent = {"shrink": not job.settings["extended"], "shift": images is None}
    found = []
    for headline in HEADLINES:
        folder = images["results"] if images and headline.anchor == "shift" else None
        if not absent.get(headline.anchor):
            found.append((headline, headline.sentence(partial(csv, folder=folder)), folder))
    return [finding for finding in found if finding[1]]


def _images(job: Job, out: Outputs) -> dict | None:
    """Return where the results on images are: in this run, or else in the published one."""
    if "shift_images" in job.settings["shift"]:
        single_source = job.settings["config"]["shift"]["images"]["single_source"]
        places = {"results": out.results, "figures": out.figures}
        return places | {"single_source": single_source, "distances": True}
    root = Path(job.input["template"]).parents[2]
    results, figures = (root / kind / IMAGES for kind in ("results", "figures"))
    if not (results.is_dir() and figures.is_dir()):
        return None
    return {
        "results": results,
        "figures": figures,
        "single_source": (results / "shift_images_single.csv").exists(),
        "distances": (results / "shift_images_distances.csv").exists(),
    }


def _frame(table: pd.DataFrame, **headings: str) -> Markup:
    """Render a result file. With `headings`, show only those columns, under those names."""
    names = {c: table[c].map(style.label) for c in ("method", "variant") if c in table}
    if "quantity" in table:
        names["quantity"] = table["quantity"].map(lambda q: _QUANTITIES.get(q) or style.label(q))
    table = table.assign(**names)
    if headings:
        return Markup(to_html(table[list(headings)].rename(columns=headings)))
    return Markup(to_html(table.rename(columns=style.label)))


def _agreement(shares: pd.DataFrame) -> pd.DataFrame:
    shares = shares[shares["group"] == "all"].set_index("measure")
    shares = shares.loc[[measure for measure in _MEASURES if measure in shares.index]]
    # Counts, since a rounded share can hide a miss.
    agreeing = shares["agreeing"].astype(str) + " of " + shares["cells"].astype(str)
    return shares.assign(meaning=shares.index.map(_MEASURES), agreeing=agreeing)


def _recipe(config: dict) -> Markup:
    rows = [(text, rule, str(value), str(config[rule])) for rule, (value, text) in RECIPE.items()]
    return Markup(to_html(pd.DataFrame(rows, columns=["Rule", "Setting", "Recipe", "This run"])))


def _beside(comparison: pd.DataFrame, quantity: str, k: int) -> Markup:
    """Lay out "ours / thesis" by dataset and method, with a cross where they disagree.

    A corrected cell also has its mark and the printed value.
    """
    cells = comparison[(comparison["quantity"] == quantity) & (comparison["k"] == k)]
    if cells.empty:
        return Markup("<p>The thesis has no numbers for these settings.</p>")
    text = [
        f"{cell.ours:.2f} / {cell.thesis:.2f}".replace("nan", "–")
        + " ✗" * (str(cell.agrees) == "False")
        + (
            f" {CORRECTIONS[cell.erratum][0]} (printed: {cell.printed:.2f})"
            if cell.erratum in CORRECTIONS
            else ""
        )
        for cell in cells.itertuples()
    ]
    wide = by_method(cells.assign(text=text), "dataset", "text")
    key = corrections_key(cells["erratum"])
    return _frame(wide.reset_index()) + (_DATA.format(key) if key else "")
