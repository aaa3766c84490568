from boostprune.study.engine.job import run
from boostprune.study.stages.splits import make_splits

run(make_splits, snakemake)
