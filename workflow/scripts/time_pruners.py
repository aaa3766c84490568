from boostprune.study.engine.script import run
from boostprune.study.stages.timing import time_pruners

run(time_pruners, snakemake)
