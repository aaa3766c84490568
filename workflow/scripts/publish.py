from boostprune.study.engine.script import run
from boostprune.study.publish import publish

run(publish, snakemake)
