from boostprune.study.engine.script import run
from boostprune.study.thesis.verdicts import verdicts

run(verdicts, snakemake)
