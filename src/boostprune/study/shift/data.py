"""Store the domains of one benchmark."""

from pathlib import Path

import numpy as np

from boostprune.core.files import write_archive
from boostprune.core.seeds import stream
from boostprune.study.datasets.domains import READERS, read_checked, rotated_digits
from boostprune.study.engine.job import Job


def fetch(job: Job) -> None:
    """Write all rows with the number of their domain."""
    settings = job.settings
    name, mirror = settings["dataset"], settings["mirror"]
    domains = {} if settings["files"] else rotated_digits(stream(settings["seed"], name, 0, "deal"))
    for domain, (file, sha256) in settings["files"].items():
        local = Path(mirror, name, file) if mirror else None
        copy = settings.get("copies", {}).get(domain)
        url, seconds = settings["url"] + file, settings["seconds"]
        content = read_checked(url, sha256, local, seconds, copy=copy)
        domains[domain] = READERS[name](content)
    names = sorted(domains)
    X, y = (np.concatenate([domains[domain][part] for domain in names]) for part in (0, 1))
    domain_of = np.repeat(np.arange(len(names)), [len(domains[domain][1]) for domain in names])
    write_archive(
        job.output["archive"], "domains", job.key, {"X": X, "y": y, "domain": domain_of}, names
    )
