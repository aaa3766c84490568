from boostprune.study.engine.script import run
from boostprune.study.thesis.calibration import calibration

run(calibration, snakemake)
