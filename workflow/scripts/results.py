from boostprune.study.engine.script import run
from boostprune.study.thesis.tables import results

run(results, snakemake)
