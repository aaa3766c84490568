from boostprune.study.job import run_batch

run_batch(None, "pools", snakemake, kernels="trees")
