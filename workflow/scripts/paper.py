from boostprune.study.engine.script import run
from boostprune.study.paper.analysis import paper

run(paper, snakemake)
