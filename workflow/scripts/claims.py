from boostprune.study.engine.job import run
from boostprune.study.thesis.verdicts import verdicts

run(verdicts, snakemake)
