from boostprune.study.engine.job import run
from boostprune.study.thesis.tables import results

run(results, snakemake)
