from boostprune.study.job import run
from boostprune.study.shrink.contest import contest

run(contest, snakemake, kernels="shrinking")
