from boostprune.study.engine.script import run
from boostprune.study.shift.images.analysis import shift_images

run(shift_images, snakemake)
