from boostprune.study.engine.job import run
from boostprune.study.thesis.exhaustive import optimum

run(optimum, snakemake)
