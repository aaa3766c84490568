from boostprune.study.engine.job import run
from boostprune.study.thesis.questions import choose_k

run(choose_k, snakemake)
