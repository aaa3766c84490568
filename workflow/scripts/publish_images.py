from boostprune.study.engine.script import run
from boostprune.study.publish import publish_images

run(publish_images, snakemake)
