"""Run the frozen layers once over each domain."""

import numpy as np

from boostprune.core.files import read_archive, write_archive
from boostprune.study.engine.job import Job
from boostprune.study.shift.images.device import use_device
from boostprune.study.shift.images.network import apply, cut_backbone


def extract(job: Job) -> None:
    """Write the tuned layers' `inputs`, and the `pooled` features that the linear probe reads."""
    settings, device = job.settings, use_device(job.settings["device"])
    images, about = read_archive(job.input["images"], "images")
    number = about["domains"].index(settings["domain"])
    inputs, y = images[f"{number}/pixels"], images[f"{number}/y"]
    del images
    frozen, tuned = cut_backbone(job.input["backbone"], settings["tuned"], device)
    if settings["tuned"] != "all":
        inputs = apply(frozen, inputs, np.float16)
    arrays = {"inputs": inputs, "pooled": apply(tuned, inputs, np.float32), "y": y}
    about = {"domain": settings["domain"], "classes": about["classes"]}
    write_archive(job.output["archive"], "image features", job.key, arrays, about, compress=False)
