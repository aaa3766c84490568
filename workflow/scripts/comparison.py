from boostprune.study.engine.script import run
from boostprune.study.thesis.comparison import comparison

run(comparison, snakemake)
