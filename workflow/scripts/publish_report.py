from boostprune.study.engine.script import run
from boostprune.study.publish_report import publish_report

run(publish_report, snakemake)
