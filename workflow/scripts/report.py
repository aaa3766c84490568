from boostprune.study.analyses.report import report
from boostprune.study.job import run

run(report, snakemake)
