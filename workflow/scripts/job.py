from boostprune.study.job import run_job

run_job(vars(snakemake.params.task), snakemake.input, snakemake.output, snakemake.log[0])
