from boostprune.study.job import run
from boostprune.study.render.report import report

run(report, snakemake)
