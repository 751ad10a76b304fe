"""This machine's NVIDIA GPUs: which there are, which builds suit them, and their driver's files."""

import contextlib
import functools
import glob
import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from packaging.version import Version

from harness.engine.config.column import Recipe
from harness.engine.config.platforms import Platform
from harness.engine.config.releases import Exact
from harness.engine.environments import cuda
from harness.engine.environments.lock import Lock
from harness.errors import NoGpu, Unavailable

# libcuda loads libnvidia-ptxjitcompiler and its like by name, and on WSL libdxcore.
_LIBRARIES = ("libcuda.so*", "libcudadebugger.so*", "libnvidia-*.so*", "libdxcore.so")


@dataclass(frozen=True)
class Card:
    """A GPU, or one MIG instance of one."""

    uuid: str
    name: str
    capability: int
    """8.6 is 86."""
    cuda: tuple[int, int]
    """The newest CUDA that its driver runs."""

    @property
    def capability_text(self) -> str:
        return "{}.{}".format(*divmod(self.capability, 10))


def host_gpus() -> list[str]:
    return [card.uuid for card in host_cards()]


def host_cards() -> list[Card]:
    """Less any that the user has hidden with CUDA_VISIBLE_DEVICES."""
    return _listing()[0]


def driver_trouble() -> str | None:
    """What a driver that is installed says, where it fails for one card or for all."""
    errors = _listing()[1]
    return f"NVIDIA's driver reports an error: {errors[0]}" if errors else None


@functools.cache
def _listing() -> tuple[list[Card], list[str]]:
    import pynvml  # Only a run with GPU cells needs it.

    errors: list[str] = []
    try:
        pynvml.nvmlInit()
        devices = list(_devices(pynvml, errors))
    except (pynvml.NVMLError_LibraryNotFound, pynvml.NVMLError_DriverNotLoaded):
        return [], []
    except pynvml.NVMLError as error:
        return [], [str(error)]
    finally:
        with contextlib.suppress(pynvml.NVMLError):
            pynvml.nvmlShutdown()
    return _visible(devices, os.environ.get("CUDA_VISIBLE_DEVICES")), errors


def _devices(nvml: Any, errors: list[str]) -> Iterator[tuple[str, list[Card]]]:
    """Each GPU's UUID with what CUDA can be given of it, numbered as nvidia-smi does."""
    major, rest = divmod(nvml.nvmlSystemGetCudaDriverVersion(), 1000)
    for position in range(nvml.nvmlDeviceGetCount()):
        try:
            gpu = nvml.nvmlDeviceGetHandleByIndex(position)
            high, low = nvml.nvmlDeviceGetCudaComputeCapability(gpu)
            facts = (nvml.nvmlDeviceGetName(gpu), high * 10 + low, (major, rest // 10))
            cards = [Card(nvml.nvmlDeviceGetUUID(part), *facts) for part in _parts(nvml, gpu)]
            yield nvml.nvmlDeviceGetUUID(gpu), cards
        except nvml.NVMLError_NoPermission:  # It is another job's, and ours are numbered from 0.
            continue
        except nvml.NVMLError as error:  # It has fallen off the bus, and keeps its number.
            errors.append(str(error))
            yield "", []


def _parts(nvml: Any, gpu: object) -> Iterator[object]:
    """In MIG mode only a GPU's instances can be used."""
    try:
        is_split = nvml.nvmlDeviceGetMigMode(gpu)[0] == nvml.NVML_DEVICE_MIG_ENABLE
    except nvml.NVMLError:
        is_split = False
    if not is_split:
        yield gpu
        return
    for slot in range(nvml.nvmlDeviceGetMaxMigDeviceCount(gpu)):
        with contextlib.suppress(nvml.NVMLError):  # The slot is empty.
            yield nvml.nvmlDeviceGetMigDeviceHandleByIndex(gpu, slot)


def _visible(devices: Sequence[tuple[str, list[Card]]], setting: str | None) -> list[Card]:
    """As CUDA reads it: numbers or the starts of UUIDs, until one names no single device.

    Whatever follows a number is passed over. A card that is named twice in one way hides them all.
    """
    cards = [card for _, parts in devices for card in parts]
    if setting is None:
        return cards
    chosen: list[tuple[bool, Card]] = []
    for name in (name.strip() for name in setting.split(",")):
        start = name[:4] + name[4:].lower()
        if number := re.match(r"\+?[0-9]{1,9}", name):
            named = [parts for _, parts in devices[int(number[0]) :][:1]]
        elif name.startswith("MIG-"):
            named = [[card] for card in cards if card.uuid.startswith(start)]
        else:
            named = [parts for uuid, parts in devices if name[4:] and uuid.startswith(start)]
        if len(named) != 1:
            break
        chosen += [(bool(number), card) for card in named[0]]
    is_valid = len(set(chosen)) == len(chosen)
    return list(dict.fromkeys(card for _, card in chosen)) if is_valid else []


def why_unsuited(card: Card, recipe: Recipe, lock: Lock | None = None) -> str | None:
    """What cannot be known beforehand is left to the health check."""
    held = cuda.kernels_of(recipe)
    what = f"{card.name} (compute capability {card.capability_text})"
    if held and not held.run_on(card.capability):
        if held.compile_for(card.capability):
            return (
                f"{recipe.version} has no machine code for the {what}, and each case would first "
                "compile its PTX, for up to 30 minutes"
            )
        return f"{recipe.version} cannot run on the {what}"
    if (needed := cuda.least_driver(recipe)) and card.cuda < needed:
        return "{} needs a driver for CUDA {}.{}, and this one ends at {}.{}".format(
            recipe.version, *needed, *card.cuda
        )
    if lock and not recipe.as_is and (cudnn := cuda.cudnn_in(lock)):
        package, version = cudnn
        if since := _dropped_since(card, version):
            return (
                f"{recipe.version} is locked with cuDNN {version}, which has no code for the "
                f"{what}. Try --with '{package}<{since}'"
            )
    return None


def suited_gpus(cards: Sequence[Card], recipe: Recipe, lock: Lock | None = None) -> list[str]:
    """The UUIDs of those that can run the recipe. Raises Unavailable if none can."""
    if not cards:
        raise NoGpu
    reasons = {card.uuid: why_unsuited(card, recipe, lock) for card in cards}
    if suited := [uuid for uuid, reason in reasons.items() if not reason]:
        return suited
    raise Unavailable(str(reasons[cards[0].uuid]))


def suited_minors(card: Card, platform: Platform) -> list[Version]:
    """With the cuDNN that each is usually locked with."""
    return [
        Version(minor)
        for minor in cuda.published(platform)
        if not why_unsuited(card, Recipe(Exact(Version(minor)), platform, "tested"))
        and not _dropped_since(card, cuda.usual_cudnn(platform, minor))
    ]


def _dropped_since(card: Card, cudnn: str | None) -> Version | None:
    since = cuda.cudnn_without(card.capability)
    return since if since and cudnn and Version(cudnn) >= since else None


def link_driver(parent: Path) -> str | None:
    """A new folder of links to the driver's files, if this machine has any on its own paths.

    Colab, Kubernetes nodes and NixOS keep them on LD_LIBRARY_PATH. That path often holds a CUDA
    toolkit and other libraries too, which must not stand in for the environment's.
    """
    if sys.platform != "linux":
        return None
    found: dict[str, Path] = {}
    for folder in map(Path, filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":"))):
        if folder.name == "stubs":  # A toolkit's, which are only for linking against.
            continue
        for name in (name for each in _LIBRARIES for name in glob.glob(each, root_dir=folder)):
            if os.path.isfile(folder / name):
                found.setdefault(name, folder / name)
    if program := shutil.which("nvidia-smi"):  # A guest asks it for the driver's version.
        found["nvidia-smi"] = Path(program)
    if not found:
        return None
    (links := parent / "driver").mkdir()
    for name, file in found.items():
        (links / name).symlink_to(file.resolve())
    return str(links)
