"""A stand-in answers for NVIDIA's library, since no test machine has a GPU."""

import dataclasses

import pynvml
import pytest
from packaging.version import Version

from harness.engine.backends import gpus
from harness.engine.backends.choice import Backends
from harness.engine.backends.gpus import Card, suited_gpus, suited_minors, why_unsuited
from harness.engine.backends.local import Local
from harness.engine.config.affected_releases import measured_releases
from harness.engine.config.column import Column, Recipe
from harness.engine.config.options import BackendChoice, Options
from harness.engine.config.platforms import Device, Platform, host_platform
from harness.engine.config.releases import CondaForge, Exact
from harness.engine.environments import cuda
from harness.engine.environments.scratch import Scratch
from harness.engine.sites import machine
from harness.engine.sites.protocol import Seat
from harness.errors import Unavailable
from tests.cards import BLACKWELL, H100, T4, V100, lock_with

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
    monkeypatch.setattr(gpus, "_listing", gpus._listing.__wrapped__)


def refusing(code):
    return lambda *_: or_refuse(None, code)


def test_a_card_is_read_with_its_capability_and_its_drivers_cuda(driver):
    assert gpus.host_cards()[0] == Card("GPU-aa", "NVIDIA A100", 80, (12, 4))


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
        *((setting, "GPU-aa") for setting in ("+0", "0x", "GPU-AA", "0,GPU-aa")),
        *((setting, "") for setting in ("GPU-a", "-1", "", "none", "0,0", "gpu-aa")),
    ],
)
def test_gpus_that_the_user_has_hidden_are_not_used(driver, monkeypatch, visible, found):
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert gpus.host_gpus() == found.split()


@pytest.mark.parametrize(
    "call", ["nvmlInit", "nvmlSystemGetCudaDriverVersion", "nvmlDeviceGetCount"]
)
def test_a_driver_that_fails_is_the_reason_for_the_skip(driver, monkeypatch, call):
    monkeypatch.setattr(pynvml, call, refusing(pynvml.NVML_ERROR_LIB_RM_VERSION_MISMATCH))
    monkeypatch.setattr(pynvml, "nvmlShutdown", refusing(pynvml.NVML_ERROR_UNINITIALIZED))
    column = Column(Exact(Version("2.2.0")), host_platform(), "tested", device=Device.GPU)
    with pytest.raises(Unavailable, match=r"driver reports an error: .*version mismatch"):
        machine.place(Backends(BackendChoice.LOCAL, print), column)


@pytest.mark.parametrize("code", ["LIBRARY_NOT_FOUND", "DRIVER_NOT_LOADED"])
def test_a_machine_without_a_driver_has_no_trouble(driver, monkeypatch, code):
    monkeypatch.setattr(pynvml, "nvmlInit", refusing(getattr(pynvml, f"NVML_ERROR_{code}")))
    assert (gpus.host_cards(), gpus.driver_trouble()) == ([], None)


@pytest.mark.parametrize(
    ("code", "visible", "found"),
    [("GPU_IS_LOST", "1", "GPU-ab"), ("GPU_IS_LOST", "0", ""), ("NO_PERMISSION", "0", "GPU-ab")],
)
def test_a_lost_card_keeps_its_number_and_another_jobs_has_none(
    driver, monkeypatch, code, visible, found
):
    def handle(position):
        return or_refuse(MACHINE[position][0] if position else None, refusal)

    refusal = getattr(pynvml, f"NVML_ERROR_{code}")
    monkeypatch.setattr(pynvml, "nvmlDeviceGetHandleByIndex", handle)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert gpus.host_gpus() == found.split()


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


def test_of_unlike_cards_only_those_that_suit_are_used():
    assert suited_gpus([H100, T4], recipe("2.2.0")) == [T4.uuid]
    with pytest.raises(Unavailable, match="PTX"):
        suited_gpus([H100], recipe("2.2.0"))


@pytest.mark.parametrize("package", ["nvidia-cudnn-cu12", "cudnn"])
@pytest.mark.parametrize(
    ("card", "cudnn", "suits"),
    [
        (V100, "9.10.2.21", True),
        (V100, "9.11.0.98", False),
        (V100, "10.0.0", False),
        (T4, "9.29.0.40", True),
    ],
)
def test_a_card_is_held_against_the_cudnn_that_is_locked(card, package, cudnn, suits):
    why = why_unsuited(card, recipe("2.20.0"), lock_with(package, cudnn))
    assert why is None if suits else why.endswith(f"Try --with '{package}<9.11'")


def test_doctor_does_not_offer_releases_whose_cudnn_has_dropped_the_card():
    newest = {card: suited_minors(card, Platform.LINUX_X86_64)[-1] for card in (V100, T4)}
    assert newest[V100] == Version("2.19") and newest[T4] >= Version("2.22")


def test_only_the_published_wheels_are_known_to_lack_code_for_blackwell():
    conda = CondaForge("tensorflow=2.19.1", Version("2.19.1"))
    assert "no machine code" in why_unsuited(BLACKWELL, recipe("2.19.1"))
    built_there = dataclasses.replace(recipe("2.19.1"), release=conda)
    assert why_unsuited(BLACKWELL, built_there, lock_with("cudnn", "9.10.2.21")) is None


def test_this_machine_installs_and_seats_by_the_lock(monkeypatch, tmp_path):
    installed = []
    monkeypatch.setattr(Local, "install", lambda _, environment, uv: installed.append(environment))
    backends = Backends(BackendChoice.LOCAL, print)
    site = machine.Machine(backends, Options(jobs=2), Scratch(tmp_path), None)
    column = Column(Exact(Version("2.20.0")), host_platform(), "tested", device=Device.GPU)
    lock = lock_with("nvidia-cudnn-cu12", "9.12.0.46")
    monkeypatch.setattr(gpus, "host_cards", lambda: [V100])
    placement = site.place(column)
    with pytest.raises(Unavailable, match=r"cuDNN 9\.12"):
        site.install(placement, lock)
    assert not installed

    monkeypatch.setattr(gpus, "host_cards", lambda: [V100, T4])
    site.install(placement, lock)
    assert [site.take_seat(placement) for _ in range(2)] == [Seat(T4.uuid), None]


def test_every_measured_release_is_in_the_table_of_kernels():
    minors = {f"{each.major}.{each.minor}" for each in measured_releases()}
    absent = minors - cuda.published(Platform.LINUX_X86_64).keys()
    assert not absent, "run: python maintenance/measure_kernels.py"
