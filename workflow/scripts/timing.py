from boostprune.study.analyses.timing import timing
from boostprune.study.job import run

run(timing, snakemake)
