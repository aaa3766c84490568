from boostprune.study.engine.script import run
from boostprune.study.shrink.analysis import shrink

run(shrink, snakemake)
