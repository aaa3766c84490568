from boostprune.study.engine.job import planned_function, run

run(planned_function(snakemake.params.function), snakemake)
