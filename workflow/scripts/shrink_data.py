from boostprune.study.job import run
from boostprune.study.shrink.data import fetch

run(fetch, snakemake)
