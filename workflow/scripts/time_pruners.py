from boostprune.study.engine.job import run
from boostprune.study.stages.timing import time_pruners

run(time_pruners, snakemake)
