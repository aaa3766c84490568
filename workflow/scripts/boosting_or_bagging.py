from boostprune.study.engine.script import run
from boostprune.study.thesis.boosting_or_bagging import boosting_or_bagging

run(boosting_or_bagging, snakemake)
