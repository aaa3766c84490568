from boostprune.study.engine.job import run
from boostprune.study.thesis.timing import timing

run(timing, snakemake)
