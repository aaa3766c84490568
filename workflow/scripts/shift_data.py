from boostprune.study.engine.job import run
from boostprune.study.shift.data import fetch

run(fetch, snakemake)
