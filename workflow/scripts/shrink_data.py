from boostprune.study.engine.script import run
from boostprune.study.shrink.data import fetch

run(fetch, snakemake)
