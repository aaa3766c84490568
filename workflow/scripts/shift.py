from boostprune.study.engine.script import run
from boostprune.study.shift.analysis import shift

run(shift, snakemake)
