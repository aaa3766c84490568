from boostprune.study.analyses.vote_effect import vote_effect
from boostprune.study.job import run

run(vote_effect, snakemake)
