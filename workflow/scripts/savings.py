from boostprune.study.engine.job import run
from boostprune.study.savings.analysis import savings

run(savings, snakemake)
