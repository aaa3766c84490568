from boostprune.study.analyses.shift import shift
from boostprune.study.job import run

run(shift, snakemake)
