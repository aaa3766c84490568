from boostprune.study.engine.job import run
from boostprune.study.thesis.questions import arms

run(arms, snakemake)
