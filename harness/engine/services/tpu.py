"""A remote TensorFlow worker with no local file system."""

import contextlib
from pathlib import Path

from harness.engine.config.column import Recipe
from harness.engine.services.protocol import Provision


class TpuWorker:
    def obstacle(self, recipe: Recipe, *, isolated: bool) -> str | None:
        if recipe.target.system != "linux":
            return "the stand-in for a TPU worker needs a Linux build"
        return None

    def provide(self, inputs: Path, *, isolated: bool) -> contextlib.nullcontext[Provision]:
        return contextlib.nullcontext(Provision(sidecars=("tpu_worker",)))
