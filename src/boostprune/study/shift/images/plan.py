"""The steps of the shift study on images."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

from boostprune.study.engine.plan import Plan, file_hash
from boostprune.study.engine.step import Step
from boostprune.study.shift.images.folder import list_images


def plan_images(plan: Plan, name: str, source: dict[str, Any]) -> list[Step]:
    """Add one benchmark's steps to `plan`, and return those that score a pool.

    `source` has the `path` of a folder, or a `url` with the `fingerprint` and the `domains`.
    """
    config, images = plan.config, plan.config["shift"]["images"]
    if not all(map(find_spec, ("torch", "transformers", "kornia"))):
        raise ValueError(f"{name} needs the extra `images`. In a clone: pip install '.[images]'")
    if images["k"] > images["members"]:
        raise ValueError(f"shift.images: k may not exceed the {images['members']} members.")
    if "fingerprint" not in source:
        folder = list_images(Path(source["path"]))
        source = source | {"fingerprint": folder.fingerprint(), "domains": list(folder.domains)}
    pixels = plan.cached(
        "image_pixels",
        "shift.images.pixels:fetch",
        {"dataset": name, "size": images["size"], "fingerprint": source["fingerprint"]},
        {},
        location={"path": None, **source, "seconds": config["download_seconds"]},
    )
    backbone = _backbone(plan, images["model"])
    layers = {"dataset": name, "tuned": images["tuned"], "device": images["device"]}
    features = {}
    for domain in source["domains"]:
        inputs = {"images": pixels.path, "backbone": backbone}
        settings = layers | {"domain": domain}
        features[domain] = _cached(plan, "features", "features:extract", settings, inputs, domain)
    pools = [
        {"domain": domain, "single_source": is_single, "run": run, "seed": config["seed"]}
        for is_single in sorted({False, images["single_source"]})
        for domain in features
        for run in range(images["seeds"])
    ]
    return [_pool(plan, layers | pool, features, backbone) for pool in pools]


def _backbone(plan: Plan, model: str) -> str:
    folder = Path(model).expanduser()
    files = sorted(folder.iterdir()) if folder.is_dir() else []
    return plan.cached(
        "image_backbone",
        "shift.images.backbone:fetch",
        {"dataset": "any"},
        {},
        depends_on=[file_hash(file) for file in files] or model,
        location={"model": str(folder) if files else model},
    ).path


def _pool(plan: Plan, pool: dict[str, Any], features: dict[str, str], backbone: str) -> Step:
    """Plan a pool that leaves its `domain` out, or that has it as its single source."""
    shift, images = plan.config["shift"], plan.config["shift"]["images"]
    own = [features[pool["domain"]]]
    others = [path for name, path in features.items() if name != pool["domain"]]
    sources, targets = (own, others) if pool["single_source"] else (others, own)
    role = "source" if pool["single_source"] else "target"
    label = f"{role} {pool['domain']}, seed {pool['run']}"
    settings = pool | {"steps": images["probe_steps"], "learning_rate": images["probe_rate"]}
    probe = _cached(plan, "probes", "training:probe", settings, {"sources": sources}, label)
    inputs = {"sources": sources, "targets": targets, "backbone": backbone, "probe": probe}
    keys = ("steps", "batch", "learning_rates", "schedule", "fisher_images")
    members = []
    for first in range(0, images["members"], images["members_per_job"]):
        numbers = list(range(images["members"]))[first : first + images["members_per_job"]]
        settings = pool | {key: images[key] for key in keys} | {"numbers": numbers}
        which = f"members {first} to {numbers[-1]} for {label}"
        members.append(_cached(plan, "members", "training:members", settings, inputs, which))
    settings = pool | {"k": images["k"], "weight": shift["weight"], "weights": shift["weights"]}
    inputs = inputs | {"members": members}
    return plan.steps[_cached(plan, "scores", "scores:score", settings, inputs, label)]


def _cached(
    plan: Plan, stage: str, function: str, settings: dict, inputs: dict[str, Any], label: str
) -> str:
    """Plan a file whose inputs are all cached, so that their names stand for their content."""
    step = plan.cached(
        f"image_{stage}", f"shift.images.{function}", settings, inputs, depends_on=inputs
    )
    step.label = label
    return step.path
