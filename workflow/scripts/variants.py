from boostprune.study.engine.script import run
from boostprune.study.thesis.variants import variants

run(variants, snakemake)
