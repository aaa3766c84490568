from boostprune.study.engine.job import run
from boostprune.study.thesis.provenance import datasets

run(datasets, snakemake)
