"""Store a pretrained ResNet, so that no later job needs the network or the user's folder."""

from pathlib import Path

import transformers

from boostprune.core.files import write_archive
from boostprune.study.engine.job import Job


def fetch(job: Job) -> None:
    """Write the weights and the architecture of the ResNet that `model` names."""
    resnet = load_resnet(job.settings["model"])
    weights = {name: value.numpy() for name, value in resnet.float().state_dict().items()}
    config = {**resnet.config.to_diff_dict(), "id2label": None, "label2id": None}
    write_archive(job.output["archive"], "resnet", job.key, weights, config, compress=False)


def load_resnet(model: str) -> transformers.ResNetModel:
    """Load a folder, or `name` or `name@revision` from Hugging Face."""
    name, _, revision = (model, "", "") if Path(model).is_dir() else model.partition("@")
    advice = "Name a ResNet in the format of transformers, such as microsoft/resnet-50."
    transformers.logging.set_verbosity_error()  # it would list the unused ImageNet head
    transformers.logging.disable_progress_bar()
    try:
        config, _ = transformers.ResNetConfig.get_config_dict(name, revision=revision or None)
        if config.get("model_type") != "resnet":
            raise ValueError("its config.json does not describe a ResNet")
        resnet, loading = transformers.ResNetModel.from_pretrained(
            name, revision=revision or None, output_loading_info=True
        )
        if missing := sorted(loading["missing_keys"]):  # they would be left random
            raise ValueError(f"it lacks {len(missing)} of its weights, such as {missing[0]}")
    except (OSError, ValueError) as error:
        raise ValueError(f"Cannot load shift.images.model {model!r}: {error}\n{advice}") from error
    return resnet
