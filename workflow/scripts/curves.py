from boostprune.study.analyses.curves import curves
from boostprune.study.job import run

run(curves, snakemake)
