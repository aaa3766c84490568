from boostprune.study.analyses.exhaustive import optimum
from boostprune.study.job import run

run(optimum, snakemake)
