from boostprune.study.engine.job import run
from boostprune.study.paper import paper

run(paper, snakemake)
