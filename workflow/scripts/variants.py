from boostprune.study.engine.job import run
from boostprune.study.thesis.variants import variants

run(variants, snakemake)
