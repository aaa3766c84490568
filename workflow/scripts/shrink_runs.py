from boostprune.study.engine.job import run
from boostprune.study.shrink.contest import contest

run(contest, snakemake, kernels="shrinking")
