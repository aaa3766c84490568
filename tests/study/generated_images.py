"""A benchmark and networks that are small enough for tests."""

import numpy as np
import torch
from PIL import Image
from transformers import Dinov2Config, Dinov2Model, ResNetConfig, ResNetModel

# By domain: how bright its images are, and how noisy.
DOMAINS = {"=dark {a} $x$ <b>&": (60, 45), "light": (170, 45), "noisy": (120, 70)}
CLASSES = ["blue", "green", "red"]
SETTINGS = {
    "model": "my resnet",
    "tuned": "last_block",
    "size": 16,
    "single_source": False,
    "members_per_job": 1,
    "seeds": 1,
    "members": 3,
    "k": 2,
    "steps": 10,
    "batch": 4,
    "learning_rates": [1e-3, 1e-2],
    "probe_steps": 100,
    "probe_rate": 0.05,
    "fisher_images": 20,
}


def write_images(folder, domains=DOMAINS, each=10):
    """Noise, in which the channel that the class names is brighter."""
    rng = np.random.default_rng(0)
    for domain, (brightness, noise) in domains.items():
        for code, label in enumerate(CLASSES):
            (folder / domain / label).mkdir(parents=True)
            for number in range(each):
                pixels = rng.normal(brightness, noise, (18, 20, 3)) + rng.normal(0, 10, 3)
                pixels[:, :, 2 - code] += 50
                image = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
                image.save(folder / domain / label / f"{number}.png")
    return folder


def write_resnet(folder):
    torch.manual_seed(0)
    sizes = {"embedding_size": 8, "hidden_sizes": [8, 16], "depths": [1, 1]}
    resnet = ResNetModel(ResNetConfig(layer_type="basic", **sizes)).eval()
    resnet.save_pretrained(folder)
    return resnet


def write_dinov2(folder):
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2, "mlp_ratio": 2}
    config = Dinov2Config(patch_size=4, image_size=24, initializer_range=0.2, **sizes)
    dinov2 = Dinov2Model(config).eval()
    dinov2.save_pretrained(folder)
    return dinov2
