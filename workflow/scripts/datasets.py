from boostprune.study.analyses.tables import datasets
from boostprune.study.job import run

run(datasets, snakemake)
