from boostprune.study.engine.script import run
from boostprune.study.thesis.questions import leaderboard

run(leaderboard, snakemake)
