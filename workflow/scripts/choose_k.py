from boostprune.study.engine.script import run
from boostprune.study.thesis.questions import choose_k

run(choose_k, snakemake)
