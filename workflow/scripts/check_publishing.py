from boostprune.study.engine.job import run
from boostprune.study.publish import check

run(check, snakemake)
