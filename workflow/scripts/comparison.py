from boostprune.study.analyses.comparison import comparison
from boostprune.study.job import run

run(comparison, snakemake)
