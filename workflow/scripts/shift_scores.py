from boostprune.study.engine.script import run
from boostprune.study.shift.scores import score

run(score, snakemake)
