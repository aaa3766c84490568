from boostprune.study.engine.job import run
from boostprune.study.shrink.data import fetch

run(fetch, snakemake)
