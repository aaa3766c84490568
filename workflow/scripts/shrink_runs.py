from boostprune.study.engine.script import run
from boostprune.study.shrink.contest import contest

run(contest, snakemake, kernels="shrinking")
