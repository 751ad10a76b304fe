"""This machine's NVIDIA GPUs."""

import functools
import os
import subprocess


@functools.cache
def host_gpus() -> list[str]:
    """Their UUIDs, less any that the user has hidden with CUDA_VISIBLE_DEVICES."""
    ask = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    try:
        found = subprocess.run(ask, capture_output=True, text=True, timeout=30, check=True)
    except (OSError, subprocess.SubprocessError):
        return []
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    names = [name.strip() for name in (visible or "").split(",")]
    return [
        uuid
        for position, uuid in enumerate(found.stdout.split())
        if visible is None
        or str(position) in names
        or any(name.startswith("GPU-") and uuid.startswith(name) for name in names)
    ]
