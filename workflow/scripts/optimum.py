from boostprune.study.engine.script import run
from boostprune.study.thesis.exhaustive import optimum

run(optimum, snakemake)
