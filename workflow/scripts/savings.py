from boostprune.study.engine.script import run
from boostprune.study.savings.analysis import savings

run(savings, snakemake)
