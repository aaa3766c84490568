from boostprune.study.engine.script import run
from boostprune.study.thesis.timing import timing

run(timing, snakemake)
