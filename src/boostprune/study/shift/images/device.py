"""The device that a job's networks run on."""

import os

import torch


def use_device(name: str) -> torch.device:
    """Check that torch has this device, log it, and ask for deterministic algorithms."""
    device, backend = torch.device(name), torch.get_device_module(name)
    if not backend.is_available():
        raise ValueError(
            f"shift.images.device is {name}, but torch {torch.__version__} finds no such device "
            "here. Set it to cpu, or install a build of torch for that device."
        )
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # or cuBLAS is not deterministic
    # An operation that has no deterministic form warns. It would otherwise rule out a whole model.
    torch.use_deterministic_algorithms(True, warn_only=True)
    torch.utils.deterministic.fill_uninitialized_memory = False  # we read none, and it costs time
    model = f" ({backend.get_device_name()})" if hasattr(backend, "get_device_name") else ""
    print(f"Device: {name}{model}, with torch {torch.__version__}", flush=True)
    return device
