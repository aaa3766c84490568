from boostprune.study.engine.job import run
from boostprune.study.thesis.calibration import calibration

run(calibration, snakemake)
