from boostprune.study.analyses.exhaustive import exhaustive
from boostprune.study.job import run

run(exhaustive, snakemake)
