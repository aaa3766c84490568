from boostprune.study.engine.job import run
from boostprune.study.thesis.curves import curves

run(curves, snakemake)
