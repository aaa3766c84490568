from boostprune.study.engine.script import run
from boostprune.study.thesis.curves import curves

run(curves, snakemake)
