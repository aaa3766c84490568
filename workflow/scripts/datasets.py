from boostprune.study.analyses.provenance import datasets
from boostprune.study.job import run

run(datasets, snakemake)
