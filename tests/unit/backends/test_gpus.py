"""A stand-in answers for NVIDIA's library, since no test machine has a GPU."""

import dataclasses

import pynvml
import pytest
from packaging.version import Version

from harness.backends import gpus
from harness.backends.gpus import Card
from harness.backends.suitability import suited_gpus, why_unsuited
from harness.config.column import Recipe
from harness.config.platforms import Platform
from harness.config.reach import measured_releases
from harness.config.releases import Exact
from harness.environments import kernels
from harness.errors import Unavailable

T4 = Card("GPU-t4", "Tesla T4", 75, (12, 4))
H100 = Card("GPU-h100", "NVIDIA H100", 90, (12, 4))
# A whole GPU, another, and one in MIG mode whose middle slot is empty.
MACHINE = [("GPU-aa", None), ("GPU-ab", None), ("GPU-cc", ["MIG-x1", None, "MIG-x2"])]


def or_refuse(value, code):
    if value is None:
        raise pynvml.NVMLError(code)
    return value


@pytest.fixture
def driver(monkeypatch):
    parts = dict(MACHINE)
    answers = {
        "nvmlInit": lambda: None,
        "nvmlShutdown": lambda: None,
        "nvmlSystemGetCudaDriverVersion": lambda: 12040,
        "nvmlDeviceGetCount": lambda: len(MACHINE),
        "nvmlDeviceGetHandleByIndex": lambda position: MACHINE[position][0],
        "nvmlDeviceGetUUID": str,
        "nvmlDeviceGetName": lambda gpu: "NVIDIA A100",
        "nvmlDeviceGetCudaComputeCapability": lambda gpu: (8, 0),
        "nvmlDeviceGetMigMode": lambda gpu: or_refuse(
            parts[gpu] and [1, 1], pynvml.NVML_ERROR_NOT_SUPPORTED
        ),
        "nvmlDeviceGetMaxMigDeviceCount": lambda gpu: len(parts[gpu]),
        "nvmlDeviceGetMigDeviceHandleByIndex": lambda gpu, slot: or_refuse(
            parts[gpu][slot], pynvml.NVML_ERROR_NOT_FOUND
        ),
    }
    for name, answer in answers.items():
        monkeypatch.setattr(pynvml, name, answer)  # It fails for a name that the binding lacks.
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


def test_a_card_is_read_with_its_capability_and_its_drivers_cuda(driver):
    assert gpus.host_cards.__wrapped__()[0] == Card("GPU-aa", "NVIDIA A100", 80, (12, 4))


@pytest.mark.parametrize(
    ("visible", "found"),
    [
        (None, "GPU-aa GPU-ab MIG-x1 MIG-x2"),
        ("1, 0", "GPU-ab GPU-aa"),
        ("GPU-ab", "GPU-ab"),
        ("GPU-c", "MIG-x1 MIG-x2"),
        ("MIG-x2", "MIG-x2"),
        ("0,-1,1", "GPU-aa"),
        ("0,7,1", "GPU-aa"),
        *((setting, "") for setting in ("GPU-a", "-1", "", "none")),
    ],
)
def test_gpus_that_the_user_has_hidden_are_not_used(driver, monkeypatch, visible, found):
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert [card.uuid for card in gpus.host_cards.__wrapped__()] == found.split()


def recipe(version):
    return Recipe(Exact(Version(version)), Platform.LINUX_X86_64, "tested")


@pytest.mark.parametrize(
    ("card", "version", "words"),
    [
        (T4, "2.2.0", None),
        (H100, "2.16.1", None),
        (dataclasses.replace(H100, capability=86), "2.4.0", None),
        (dataclasses.replace(H100, capability=80), "2.2.0", "compile its PTX"),
        (H100, "2.15.1", "no machine code for the NVIDIA H100 (compute capability 9.0)"),
        (dataclasses.replace(T4, capability=37), "2.16.1", "cannot run on"),
        (dataclasses.replace(T4, cuda=(11, 8)), "2.16.1", "CUDA 12.0, and this one ends at 11.8"),
        (dataclasses.replace(T4, cuda=(11, 0)), "2.13.0", None),
        (dataclasses.replace(T4, cuda=(10, 0)), "2.2.0", "needs a driver for CUDA 10.1"),
        (H100, "2.99.0", None),
    ],
)
def test_a_card_is_held_against_the_builds_code_and_cuda(card, version, words):
    why = why_unsuited(card, recipe(version))
    assert words in why if words else why is None


def test_of_unlike_cards_only_those_that_suit_are_used(monkeypatch):
    monkeypatch.setattr(gpus, "host_cards", lambda: [H100, T4])
    assert suited_gpus([H100.uuid, T4.uuid], recipe("2.2.0")) == [T4.uuid]
    with pytest.raises(Unavailable, match="PTX"):
        suited_gpus([H100.uuid], recipe("2.2.0"))


def test_every_measured_release_is_in_the_table_of_kernels():
    minors = {f"{each.major}.{each.minor}" for each in measured_releases()}
    absent = minors - kernels.published(Platform.LINUX_X86_64).keys()
    assert not absent, "run: python maintenance/measure_kernels.py"
