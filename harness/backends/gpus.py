"""This machine's NVIDIA GPUs, as the driver's own library lists them."""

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


@functools.cache
def host_cards() -> list[Card]:
    """Less any that the user has hidden with CUDA_VISIBLE_DEVICES."""
    import pynvml  # Only a run with GPU cells needs it.

    try:
        pynvml.nvmlInit()
    except pynvml.NVMLError:
        return []
    try:
        return _visible(list(_devices(pynvml)), os.environ.get("CUDA_VISIBLE_DEVICES"))
    finally:
        pynvml.nvmlShutdown()


def _devices(nvml: Any) -> Iterator[tuple[str, list[Card]]]:
    """Each GPU's UUID with what CUDA can be given of it, in the order of the PCI bus."""
    major, rest = divmod(nvml.nvmlSystemGetCudaDriverVersion(), 1000)
    for position in range(nvml.nvmlDeviceGetCount()):
        try:
            gpu = nvml.nvmlDeviceGetHandleByIndex(position)
            high, low = nvml.nvmlDeviceGetCudaComputeCapability(gpu)
            facts = (nvml.nvmlDeviceGetName(gpu), high * 10 + low, (major, rest // 10))
            cards = [Card(nvml.nvmlDeviceGetUUID(part), *facts) for part in _parts(nvml, gpu)]
            yield nvml.nvmlDeviceGetUUID(gpu), cards
        except nvml.NVMLError:  # It has fallen off the bus, or belongs to another job.
            continue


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
