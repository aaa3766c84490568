from boostprune.study.job import run
from boostprune.study.shift.data import fetch

run(fetch, snakemake)
