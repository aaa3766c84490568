from boostprune.study.engine.job import run
from boostprune.study.shift.scores import score

run(score, snakemake)
