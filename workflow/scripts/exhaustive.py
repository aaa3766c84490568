from boostprune.study.engine.script import run
from boostprune.study.thesis.exhaustive import exhaustive

run(exhaustive, snakemake)
