from boostprune.study.engine.job import run_batch

run_batch(None, "pools", snakemake, kernels="trees")
