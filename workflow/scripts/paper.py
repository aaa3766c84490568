from boostprune.study.engine.job import run
from boostprune.study.paper.analysis import paper

run(paper, snakemake)
