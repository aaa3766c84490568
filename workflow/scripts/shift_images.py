from boostprune.study.engine.job import run
from boostprune.study.shift.images.analysis import shift_images

run(shift_images, snakemake)
