from boostprune.study.engine.script import run
from boostprune.study.shift.pools import train

run(train, snakemake, kernels="trees")
