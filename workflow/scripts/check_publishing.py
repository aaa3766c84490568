from boostprune.study.engine.script import run
from boostprune.study.publish import check

run(check, snakemake)
