from boostprune.study.engine.script import run
from boostprune.study.thesis.vote_effect import vote_effect

run(vote_effect, snakemake)
