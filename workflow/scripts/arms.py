from boostprune.study.analyses.questions import arms
from boostprune.study.job import run

run(arms, snakemake)
