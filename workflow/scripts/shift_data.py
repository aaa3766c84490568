from boostprune.study.engine.script import run
from boostprune.study.shift.data import fetch

run(fetch, snakemake)
