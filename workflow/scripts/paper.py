from boostprune.study.analyses.paper import paper
from boostprune.study.job import run

run(paper, snakemake)
