from boostprune.study.engine.script import run
from boostprune.study.report import report

run(report, snakemake)
