from boostprune.study.engine.job import run
from boostprune.study.publish import publish

run(publish, snakemake)
