from boostprune.study.engine.job import run
from boostprune.study.shift.pools import train

run(train, snakemake, kernels="trees")
