from boostprune.study.engine.script import run
from boostprune.study.stages.splits import make_splits

run(make_splits, snakemake)
