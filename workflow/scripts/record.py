from boostprune.study.engine.job import run
from boostprune.study.engine.record import record

run(record, snakemake)
