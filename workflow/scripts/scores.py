from boostprune.study.engine.job import run
from boostprune.study.stages.scores import score

run(score, snakemake)
