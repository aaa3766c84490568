from boostprune.study.analyses.shift_images import shift_images
from boostprune.study.job import run

run(shift_images, snakemake)
