from boostprune.study.job import run
from boostprune.study.stages import data, own_data

is_own_file = "reading" in snakemake.params.task.settings
run(own_data.fetch if is_own_file else data.fetch, snakemake)
