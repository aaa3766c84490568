from boostprune.study.engine.script import run
from boostprune.study.stages.scores import score

run(score, snakemake)
