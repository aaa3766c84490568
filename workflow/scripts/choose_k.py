from boostprune.study.analyses.questions import choose_k
from boostprune.study.job import run

run(choose_k, snakemake)
