from boostprune.study.engine.job import run
from boostprune.study.thesis.questions import arm_means

run(arm_means, snakemake)
