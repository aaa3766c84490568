from boostprune.study.engine.job import run
from boostprune.study.shrink.analysis import shrink

run(shrink, snakemake)
