from boostprune.study.engine.job import run
from boostprune.study.shift.analysis import shift

run(shift, snakemake)
