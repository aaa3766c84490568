from boostprune.study.analyses.shrink import shrink
from boostprune.study.job import run

run(shrink, snakemake)
