from boostprune.study.engine.script import run
from boostprune.study.thesis.questions import arm_means

run(arm_means, snakemake)
