from boostprune.study.engine.job import planned_function
from boostprune.study.engine.script import run

run(planned_function(snakemake.params.function), snakemake, kernels="trees")
