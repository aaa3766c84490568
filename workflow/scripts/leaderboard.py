from boostprune.study.analyses.questions import leaderboard
from boostprune.study.job import run

run(leaderboard, snakemake)
