from boostprune.study.job import run
from boostprune.study.publish import publish

run(publish, snakemake)
