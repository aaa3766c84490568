from boostprune.study.engine.job import run
from boostprune.study.thesis.comparison import comparison

run(comparison, snakemake)
