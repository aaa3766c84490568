from boostprune.study.job import run_batch
from boostprune.study.stages.pools import train

run_batch(train, "pools", snakemake, kernels="trees")
