"""Where an analysis puts its files."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import matplotlib.style
import pandas as pd

from boostprune.core.files import atomic, write_text
from boostprune.output import style
from boostprune.output.tidy import write_csv
from boostprune.study.engine.job import Job
from boostprune.study.layout import placed
from boostprune.study.render.captions import VOTE_IN_WORDS
from boostprune.study.render.latex import to_latex
from boostprune.study.render.markup import to_html, to_markdown

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_OUR_SPLITS = " The splits are ours, and not those of OpenML's tasks."


@dataclass(frozen=True)
class Outputs:
    """A study's folders for results and figures."""

    results: str
    figures: str
    footnote: str = ""  # for every caption
    vote: str = ""  # who votes with weights, if the results depend on that

    def csv(self, name: str, table: pd.DataFrame) -> None:
        """Write `<name>.csv`, in its study's folder if that has one."""
        write_csv(f"{self.results}/{placed(name)}.csv", table)

    def table(self, name: str, table: pd.DataFrame, caption: str) -> None:
        """Write `tables/<name>` as Markdown, HTML and LaTeX."""
        caption += self.footnote
        write_text(f"{self.results}/tables/{name}.md", to_markdown(table, caption))
        write_text(f"{self.results}/tables/{name}.html", to_html(table, caption))
        write_text(f"{self.results}/tables/{name}.tex", to_latex(table, caption, name))

    def remove_others(self, pattern: str, made: list[str]) -> None:
        """Delete the tables and figures of such a name that an earlier config left behind."""
        for path in (*Path(self.results, "tables").glob("*"), *Path(self.figures).glob("*")):
            if re.fullmatch(pattern, path.stem) and path.stem not in made:
                path.unlink()

    def remove_csvs(self, names: Iterable[str]) -> None:
        """Delete results that an earlier config left behind."""
        for name in names:
            Path(f"{self.results}/{placed(name)}.csv").unlink(missing_ok=True)

    def figure(self, name: str, figure: "Figure") -> None:
        """Write a PDF and a PNG that carry no date. Below the figure, it names any vote."""
        if self.vote and figure.legends:
            figure.legends[0].set_title(VOTE_IN_WORDS[self.vote])
            figure.legends[0].get_title().set_fontsize(9)
        elif self.vote:
            figure.supxlabel(VOTE_IN_WORDS[self.vote], size=9)
        with atomic(f"{self.figures}/{name}.pdf") as path:
            figure.savefig(path, metadata={"CreationDate": None})
        with atomic(f"{self.figures}/{name}.png") as path:
            figure.savefig(path, dpi=120)


def analysis(function: Callable[[Job, Outputs], Any]) -> Callable[[Job], None]:
    """Turn a function of a job and its outputs into a job, under the common plot style."""

    @wraps(function)
    def run(job: Job) -> None:
        style.set_own_methods(job.settings.get("own_methods", []), job.settings.get("labels", {}))
        footnote = _OUR_SPLITS * job.settings.get("has_suite", False)
        with matplotlib.style.context(["default", style.RC]):
            function(
                job,
                Outputs(
                    job.settings["results"],
                    job.settings["figures"],
                    footnote,
                    job.settings.get("vote", ""),
                ),
            )

    return run
