"""Store a pretrained network, so that no later job needs the internet or the user's folder."""

from pathlib import Path

import transformers

from boostprune.core.files import write_archive
from boostprune.study.engine.job import Job
from boostprune.study.shift.images.architectures import ARCHITECTURES


def fetch(job: Job) -> None:
    """Write the weights and the architecture of the network that `model` names."""
    backbone = load_backbone(job.settings["model"])
    weights = {name: value.numpy() for name, value in backbone.float().state_dict().items()}
    config = {**backbone.config.to_diff_dict(), "id2label": None, "label2id": None}
    write_archive(job.output["archive"], "backbone", job.key, weights, config, compress=False)


def load_backbone(model: str) -> transformers.PreTrainedModel:
    """Load a folder, or `name` or `name@revision` from Hugging Face."""
    name, _, revision = (model, "", "") if Path(model).is_dir() else model.partition("@")
    advice = "Name one in the format of transformers, such as facebook/dinov2-small."
    transformers.logging.set_verbosity_error()  # it would list an unused ImageNet head
    transformers.logging.disable_progress_bar()
    try:
        config, _ = transformers.PreTrainedConfig.get_config_dict(name, revision=revision or None)
        if config.get("model_type") not in ARCHITECTURES:
            raise ValueError("its config.json does not describe a ResNet or DINOv2")
        backbone, loading = transformers.AutoModel.from_pretrained(
            name, revision=revision or None, output_loading_info=True
        )
        if missing := sorted(loading["missing_keys"]):  # they would be left random
            raise ValueError(f"it lacks {len(missing)} of its weights, such as {missing[0]}")
    except (OSError, ValueError) as error:
        raise ValueError(f"Cannot load shift.images.model {model!r}: {error}\n{advice}") from error
    return backbone
