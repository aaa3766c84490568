from boostprune.study.analyses.calibration import calibration
from boostprune.study.job import run

run(calibration, snakemake)
