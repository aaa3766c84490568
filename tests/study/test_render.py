"""The published tables and report, as LaTeX and a browser lay them out."""

import json
import os
import re
import shutil
import subprocess

import pandas as pd
import pytest

from boostprune.study.render.latex import to_latex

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


def test_every_published_table_has_its_label(root):
    files = sorted(root.glob("results/published/tables/*.tex"))
    assert len(files) >= 18
    assert all(f"\\label{{tab:{file.stem}}}" in file.read_text() for file in files)


@needs("pdflatex")
def test_published_tables_fit_an_article(root, tmp_path):
    tables = [file.read_text() for file in root.glob("results/published/**/tables/*.tex")]
    wordy = pd.DataFrame([["Many words that must wrap " * 6, *["12.34 ± 5.67"] * 4]] * 3)
    assert latex_complaints([*tables, to_latex(wordy, "Wordy", "wordy")], tmp_path) == []
    assert latex_complaints([to_latex(pd.DataFrame([["W" * 200]]), "", "wide")], tmp_path)


@needs("chromium")
def test_nothing_in_the_report_is_cut_off(root, tmp_path):
    report = json.dumps((root / "results/published/report.html").read_text()).replace("<", "\\x3c")
    (tmp_path / "harness.html").write_text(HARNESS.replace("REPORT", report))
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
