from boostprune.study.analyses.tables import results
from boostprune.study.job import run

run(results, snakemake)
