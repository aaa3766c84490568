from boostprune.study.engine.job import run
from boostprune.study.report import report

run(report, snakemake)
