from boostprune.study.engine.job import run
from boostprune.study.stages.selections import make_selections

run(make_selections, snakemake)
