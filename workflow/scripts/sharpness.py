from boostprune.study.analyses.questions import arm_means
from boostprune.study.job import run

run(arm_means, snakemake)
