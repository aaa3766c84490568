"""One HTML page that holds everything it shows."""

import base64
import html
import platform
import re
import subprocess
from importlib.metadata import version
from pathlib import Path

import jinja2
import pandas as pd
import yaml
from markupsafe import Markup

from boostprune.core.files import write_text
from boostprune.study import style
from boostprune.study.analyses.answers import QUESTIONS
from boostprune.study.analyses.outputs import Outputs, analysis
from boostprune.study.job import Job
from boostprune.study.summary import by_method
from boostprune.study.thesis_numbers import ERRATA
from boostprune.study.tidy import read_csv

PACKAGES = "boostprune snakemake numpy scipy numba pandas scikit-learn scikit-posthocs matplotlib"


@analysis
def report(job: Job, out: Outputs) -> None:
    """Fill the template from the study's own files."""

    def csv(name: str) -> pd.DataFrame:
        return read_csv(f"{out.results}/{name}.csv")

    def image(name: str) -> str:
        content = Path(f"{out.figures}/{name}.png").read_bytes()
        return f"data:image/png;base64,{base64.b64encode(content).decode()}"

    config = {key: value for key, value in job.settings["config"].items() if key != "plugins"}
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    page = environment.from_string(Path(job.input["template"]).read_text("utf-8")).render(
        csv=csv,
        image=image,
        frame=_frame,
        table=lambda name: _from_markdown(
            Path(f"{out.results}/tables/{name}.md").read_text("utf-8")
        ),
        beside=_beside,
        config=config,
        config_text=yaml.safe_dump(config, default_flow_style=None, width=110),
        tables=job.settings["tables"],
        extended=job.settings["extended"],
        questions=QUESTIONS,
        errata=ERRATA,
        versions={"Python": platform.python_version(), **{p: version(p) for p in PACKAGES.split()}},
        commit=_commit(),
    )
    write_text(f"{out.results}/{job.settings['name']}.html", page)


def _frame(table: pd.DataFrame) -> Markup:
    table = table.rename(columns=lambda name: str(name).replace("_", " "))
    return Markup(table.to_html(index=False, border=0, na_rep="", float_format="{:.2f}".format))


def _from_markdown(text: str) -> Markup:
    """Render a table as `to_markdown` wrote it."""

    def inline(cell: str) -> str:
        for tag, pattern in (("b", r"\*\*(.*)\*\*"), ("u", r"<ins>(.*)</ins>")):
            if marked := re.fullmatch(pattern, cell):
                return f"<{tag}>{inline(marked[1])}</{tag}>"
        return html.escape(re.sub(r"\\(.)", r"\1", cell))

    def row(line: str, tag: str) -> str:
        return f"<tr>{''.join(f'<{tag}>{inline(c)}</{tag}>' for c in line[2:-2].split(' | '))}</tr>"

    caption, _, header, _, *lines = text.splitlines()
    body = "".join(row(line, "td") for line in lines)
    return Markup(
        f"<p class='caption'>{inline(caption)}</p><table>{row(header, 'th')}{body}</table>"
    )


def _beside(comparison: pd.DataFrame, quantity: str, k: int) -> Markup:
    """Lay out "ours / thesis" by dataset and method, with a cross where they disagree."""
    cells = comparison[(comparison["quantity"] == quantity) & (comparison["k"] == k)]
    if cells.empty:
        return Markup("<p>The thesis has no numbers for these settings.</p>")
    text = [
        f"{cell.ours:.2f} / {cell.thesis:.2f}".replace("nan", "–")
        + " ✗" * (str(cell.agrees) == "False")
        for cell in cells.itertuples()
    ]
    wide = by_method(cells.assign(text=text), ["group", "dataset"], "text")
    return _frame(wide.reset_index().rename(columns=style.label).rename_axis(columns=None))


def _commit() -> str:
    """The commit of the code that is running, if that is a checkout."""
    source = Path(__file__).parent

    def git(*arguments: str) -> str:
        return subprocess.run(
            ["git", *arguments], cwd=source, check=True, capture_output=True, text=True
        ).stdout.strip()

    try:
        git("ls-files", "--error-unmatch", __file__)
        changed = git("status", "--porcelain", "--", ":/src", ":/workflow", ":/config")
        return git("rev-parse", "HEAD") + " with uncommitted changes" * bool(changed)
    except (OSError, subprocess.CalledProcessError):
        return "unknown (not a checkout)"
