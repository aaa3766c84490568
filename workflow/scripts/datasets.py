from boostprune.study.engine.script import run
from boostprune.study.thesis.provenance import datasets

run(datasets, snakemake)
