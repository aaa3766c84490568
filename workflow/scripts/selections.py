from boostprune.study.engine.script import run
from boostprune.study.stages.selections import make_selections

run(make_selections, snakemake)
