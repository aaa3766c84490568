"""The published numbers, rendered by today's code and laid out by LaTeX and a browser."""

import json
import os
import re
import shutil
import subprocess

import pandas as pd
import pytest
from published_run import read_markdown, rebuild, write_report

from boostprune.study.render.latex import to_latex
from boostprune.study.render.outputs import Outputs

# Loads the report in a frame of each width, and lists whatever sticks out of it.
HARNESS = """<body><script>
const found = {};
for (const width of [390, 1280]) {
  const frame = document.createElement("iframe");
  frame.style = `width: ${width}px; border: 0`;
  frame.srcdoc = REPORT;
  frame.onload = () => {
    const page = frame.contentDocument, edge = page.documentElement.clientWidth;
    page.querySelectorAll("details").forEach(part => part.open = true);
    found[width] = [...page.body.querySelectorAll("*")]
      .filter(e => e.getBoundingClientRect().right > edge + 1 || e.scrollWidth > e.clientWidth + 1)
      .slice(0, 5).map(e => e.tagName + " " + e.textContent.slice(0, 40).replace(/\\W/g, " "));
    document.title = JSON.stringify(found);
  };
  document.body.append(frame);
}
</script>"""


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def latex_complaints(tables, folder):
    body = "".join(f"{table}\\clearpage\n" for table in tables)
    (folder / "all.tex").write_text(
        f"\\documentclass{{article}}\\begin{{document}}\n{body}\\end{{document}}\n"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "all.tex"]
    log = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    return re.findall(r"^!.*|Overfull.*|.*Float too large.*", log.stdout, re.MULTILINE)


@pytest.fixture(scope="module")
def rendered(root, tmp_path_factory):
    """A folder with the published tables, written anew."""
    folder, published = tmp_path_factory.mktemp("rendered"), root / "results/published"
    (folder / "tables").mkdir()
    for path in published.glob("**/tables/*.md"):
        Outputs(str(folder), "").table(path.stem, *read_markdown(path))
    return folder


def test_every_table_has_its_label(rendered):
    files = sorted(rendered.glob("tables/*.tex"))
    assert len(files) >= 18
    assert all(f"\\label{{tab:{file.stem}}}" in file.read_text() for file in files)


def test_the_thesiss_tables_are_readable_and_in_one_piece(rendered):
    for number in (5, 7, 9):
        text = (rendered / f"tables/table{number}.tex").read_text()
        assert (text.count(r"\begin{table}"), r"\tiny" in text) == (1, False)


@pytest.mark.slow
@needs("pdflatex")
def test_tables_fit_an_article(rendered, tmp_path):
    tables = [file.read_text() for file in rendered.glob("tables/*.tex")]
    wordy = pd.DataFrame([["Many words that must wrap " * 6, *["12.34 ± 5.67"] * 4]] * 3)
    symbols = to_latex(pd.DataFrame([["α ≥ 0.5, Köln, Łódź", "Москва", "年齢 € µ → ≤"]]), "λ", "s")
    assert symbols.isascii()
    assert latex_complaints([*tables, to_latex(wordy, "Wordy", "wordy"), symbols], tmp_path) == []
    assert latex_complaints([to_latex(pd.DataFrame([["W" * 200]]), "", "wide")], tmp_path)


@pytest.mark.slow
@needs("chromium")
def test_nothing_in_the_report_is_cut_off(root, tmp_path):
    rebuild(root, tmp_path)
    html = json.dumps(write_report(root, tmp_path)).replace("<", "\\x3c")
    (tmp_path / "harness.html").write_text(HARNESS.replace("REPORT", html))
    flags = "headless disable-gpu no-first-run disable-background-networking disable-sync dump-dom"
    command = ["chromium", *(f"--{flag}" for flag in flags.split()), "--disable-component-update"]
    command += [f"--user-data-dir={tmp_path / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0)]
    page = subprocess.run(
        [*command, (tmp_path / "harness.html").as_uri()],
        capture_output=True,
        text=True,
        timeout=120,
    ).stdout
    assert json.loads(re.search("<title>(.*?)</title>", page)[1]) == {"390": [], "1280": []}
