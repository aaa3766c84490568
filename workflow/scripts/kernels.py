from boostprune.study.engine.script import run
from boostprune.study.stages.kernels import compile_pruners

run(compile_pruners, snakemake)
