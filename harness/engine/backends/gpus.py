"""This machine's NVIDIA GPUs, as the driver's own library lists them."""

import contextlib
import functools
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any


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
        try:
            yield nvml.nvmlDeviceGetMigDeviceHandleByIndex(gpu, slot)
        except nvml.NVMLError:  # The slot is empty.
            continue


def _visible(devices: Sequence[tuple[str, list[Card]]], setting: str | None) -> list[Card]:
    """As CUDA reads it: numbers or the starts of UUIDs, until one names no single device."""
    cards = [card for _, parts in devices for card in parts]
    if setting is None:
        return cards
    chosen: list[Card] = []
    for name in (name.strip() for name in setting.split(",")):
        if name.isdecimal():
            named = [parts for _, parts in devices[int(name) : int(name) + 1]]
        elif name.startswith("MIG-"):
            named = [[card] for card in cards if card.uuid.startswith(name)]
        else:
            named = [parts for uuid, parts in devices if name[4:] and uuid.startswith(name)]
        if len(named) != 1:
            break
        chosen += named[0]
    return list(dict.fromkeys(chosen))
