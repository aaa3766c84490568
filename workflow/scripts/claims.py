from boostprune.study.analyses.verdicts import verdicts
from boostprune.study.job import run

run(verdicts, snakemake)
