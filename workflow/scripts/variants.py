from boostprune.study.analyses.variants import variants
from boostprune.study.job import run

run(variants, snakemake)
