"""GPUs and a lock, for tests that hold one against the other."""

from harness import places
from harness.engine.backends.gpus import Card
from harness.engine.environments.lock import Package, parse_lock

V100 = Card("GPU-v100", "Tesla V100", 70, (12, 4))
T4 = Card("GPU-t4", "Tesla T4", 75, (12, 4))
A100 = Card("GPU-a100", "NVIDIA A100", 80, (12, 4))
H100 = Card("GPU-h100", "NVIDIA H100", 90, (12, 4))
BLACKWELL = Card("GPU-5090", "NVIDIA GeForce RTX 5090", 120, (13, 0))


def lock_with(name="nvidia-cudnn-cu12", version="8.9.7.29"):
    """That of a CUDA build, with this as its only package."""
    file = places.shipped("locks") / "2.16.1-linux-x86_64-cuda12.3.json"
    package = Package(name=name, version=version, file="cudnn.whl", sha256="0" * 64)
    return parse_lock(file.read_bytes(), file).model_copy(update={"packages": (package,)})
