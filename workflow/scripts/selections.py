from boostprune.study.engine.job import run_batch
from boostprune.study.stages.selections import make_selections

run_batch(make_selections, "selections", snakemake)
