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
    if not (find_spec("torch") and find_spec("transformers")):
        raise ValueError(f"{name} needs torch and transformers: pip install 'boostprune[images]'")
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
    resnet = _resnet(plan, images["model"])
    layers = {"dataset": name, "tuned": images["tuned"]}
    features = {}
    for domain in source["domains"]:
        inputs = {"images": pixels.path, "resnet": resnet}
        settings = layers | {"domain": domain}
        features[domain] = _cached(plan, "features", "features:extract", settings, inputs, domain)
    return [
        _pool(
            plan, layers | {"target": target, "run": run, "seed": config["seed"]}, features, resnet
        )
        for target in features
        for run in range(images["seeds"])
    ]


def _resnet(plan: Plan, model: str) -> str:
    folder = Path(model).expanduser()
    files = sorted(folder.iterdir()) if folder.is_dir() else []
    return plan.cached(
        "image_resnet",
        "shift.images.backbone:fetch",
        {"dataset": "any"},
        {},
        depends_on=[file_hash(file) for file in files] or model,
        location={"model": str(folder) if files else model},
    ).path


def _pool(plan: Plan, pool: dict[str, Any], features: dict[str, str], resnet: str) -> Step:
    shift, images = plan.config["shift"], plan.config["shift"]["images"]
    label = f"target {pool['target']}, seed {pool['run']}"
    sources = {"sources": [path for name, path in features.items() if name != pool["target"]]}
    settings = pool | {"steps": images["probe_steps"], "learning_rate": images["probe_rate"]}
    probe = _cached(plan, "probes", "training:probe", settings, sources, label)
    inputs = sources | {"target": features[pool["target"]], "resnet": resnet, "probe": probe}
    keys = ("steps", "batch", "learning_rates", "schedule", "fisher_images")
    settings = pool | {key: images[key] for key in keys}
    members = [
        _cached(
            plan,
            "members",
            "training:member",
            settings | {"member": number},
            inputs,
            f"member {number} for {label}",
        )
        for number in range(images["members"])
    ]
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
