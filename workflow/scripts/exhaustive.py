from boostprune.study.engine.job import run
from boostprune.study.thesis.exhaustive import exhaustive

run(exhaustive, snakemake)
