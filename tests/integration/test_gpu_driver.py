"""A real local guest on a machine laid out as Colab is, with stand-ins for NVIDIA's libraries."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from packaging.version import Version

from harness.engine.backends import local
from harness.engine.backends.protocol import Launch
from harness.engine.config.column import Recipe
from harness.engine.config.platforms import Platform
from harness.engine.config.releases import Exact
from harness.engine.environments.cache import Environment
from harness.engine.environments.pythons import site_packages
from harness.engine.planning.jobs import HEALTH_CHECK, Job
from harness.engine.sites.batch import run_batch
from tests.cards import lock_with
from tests.driver import environment, harness, program, x86_only

pytestmark = x86_only

SOURCES = Path(__file__).parent / "driver"
LOOKS = """
import ctypes, json, os, subprocess

def origin(name):
    try:
        function = ctypes.CDLL(name).origin
    except OSError:
        return None
    function.restype = ctypes.c_char_p
    return function().decode()

names = "libcuda.so.1 libnvidia-ptxjitcompiler.so.1 libcudart.so.12 libcudnn.so.99 libother.so"
found = {name: origin(name) for name in names.split()}
found["smi"] = subprocess.getoutput("nvidia-smi")
print(json.dumps({**found, **os.environ}))
"""


def library(file, source="origin.c"):
    file.parent.mkdir(parents=True, exist_ok=True)
    flags = ["-shared", "-fPIC", f'-DORIGIN="{file.parent.name}"', "-o", file]
    subprocess.run([program("gcc"), *flags, SOURCES / source], check=True)


@pytest.fixture(scope="module")
def colab(tmp_path_factory):
    """The variables that lead to its driver, and past a toolkit."""
    root = tmp_path_factory.mktemp("colab")
    stubs, toolkit, driver = root / "stubs", root / "toolkit", root / "lib64-nvidia"
    library(stubs / "libcuda.so.1")
    library(toolkit / "libcudart.so.12")
    library(driver / "libcuda.so.580.82.07")
    library(driver / "libnvidia-ml.so.1", "nvml.c")
    for name in ("libcuda.so.1", "libnvidia-ptxjitcompiler.so.1", "libcudnn.so.99", "libother.so"):
        (driver / name).symlink_to("libcuda.so.580.82.07")
    (smi := root / "nvidia-smi").write_text("#!/bin/sh\necho 580.82.07\n")
    smi.chmod(0o755)
    folders = f"{root}/absent:{stubs}:{toolkit}:{driver}"
    return {"LD_LIBRARY_PATH": folders, "PATH": f"{root}:{os.environ['PATH']}"}


@pytest.fixture
def printed(colab, tmp_path, monkeypatch):
    """What a job prints, in a CUDA environment that has a runtime and no TensorFlow."""
    prefix, lock = tmp_path / "environment", lock_with()
    nvidia = prefix / site_packages(Platform.LINUX_X86_64, lock.python) / "nvidia"
    library(nvidia / "cuda_runtime/lib/libcudart.so.12")
    (nvidia / "cuda_nvcc/nvvm").mkdir(parents=True)
    (prefix / "bin").mkdir()
    (prefix / "bin/python").symlink_to(os.path.realpath(sys.executable))
    (files := tmp_path / "files").mkdir()
    (files / "looks.py").write_text(LOOKS)
    recipe = Recipe(Exact(Version("2.16.1")), Platform.LINUX_X86_64, "12.3")
    for name, value in colab.items():
        monkeypatch.setenv(name, value)

    def run(gpu, job=None, **variables):
        (folder := tmp_path / "batch").mkdir()
        launch = Launch(Environment(recipe, lock, prefix, tmp_path), folder, "test", gpu=gpu)
        job = job or Job(files, "looks.py", env=variables)
        (seen,) = run_batch(local.Local(), launch, [job], fork=False)
        return json.loads(seen.output.log.splitlines()[0])

    return run


@pytest.mark.parametrize("has_namespaces", [True, False])
def test_a_gpu_cell_gets_the_driver_and_nothing_else_from_the_hosts_path(
    printed, monkeypatch, has_namespaces
):
    if not has_namespaces:
        monkeypatch.setattr(local, "can_isolate", lambda: False)
    found = printed("GPU-t4")
    assert found["libcuda.so.1"] == found["libnvidia-ptxjitcompiler.so.1"] == "lib64-nvidia"
    assert found["libcudart.so.12"] == "lib"
    assert found["libcudnn.so.99"] is found["libother.so"] is None
    assert found["CUDA_VISIBLE_DEVICES"] == "GPU-t4"
    if not shutil.which("nvidia-smi", path=os.defpath):
        assert found["smi"] == "580.82.07"


def test_a_cpu_cell_gets_nothing_from_the_hosts_path(printed):
    found = printed(None)
    assert found["LD_LIBRARY_PATH"].endswith("cuda_runtime/lib")
    assert ":" not in found["LD_LIBRARY_PATH"] and found["CUDA_VISIBLE_DEVICES"] == "-1"


def test_the_users_own_values_do_not_cut_the_way_to_cuda(printed, tmp_path):
    library(tmp_path / "mine/libother.so")
    found = printed("GPU-t4", LD_LIBRARY_PATH=str(tmp_path / "mine"), XLA_FLAGS="--xla_dump_to=x")
    assert (found["libother.so"], found["libcuda.so.1"]) == ("mine", "lib64-nvidia")
    ours, theirs = found["XLA_FLAGS"].split()
    assert ours.startswith("--xla_gpu_cuda_data_dir=") and theirs == "--xla_dump_to=x"


def test_only_the_health_check_lets_memory_grow(printed, tmp_path, monkeypatch):
    monkeypatch.setenv("TF_FORCE_GPU_ALLOW_GROWTH", "true")  # As Colab does.
    (tmp_path / "tensorflow.py").write_text(LOOKS)  # It shows what the import finds set.
    check = Job(HEALTH_CHECK.files, HEALTH_CHECK.script, env={"PYTHONPATH": str(tmp_path)})
    assert printed("GPU-t4", check)["TF_FORCE_GPU_ALLOW_GROWTH"] == "true"
    assert "TF_FORCE_GPU_ALLOW_GROWTH" not in printed("GPU-t4")


def test_the_cards_are_listed_through_the_library_on_the_hosts_path(colab):
    asks = (
        "from harness.engine.backends.gpus import host_cards; print(*vars(*host_cards()).values())"
    )
    variables = environment(**colab, CUDA_VISIBLE_DEVICES="0")
    listed = subprocess.check_output([sys.executable, "-c", asks], env=variables, text=True)
    assert listed == "GPU-t4 Tesla T4 75 (13, 0)\n"


@pytest.mark.slow
def test_a_real_release_opens_the_driver(colab, tmp_path):
    (script := tmp_path / "lists.py").write_text(
        "import tensorflow as tf; tf.test.gpu_device_name()"
    )
    where = ["--tf", "2.2.0", "--device", "gpu", "--backend", "local"]
    done = harness("shell", script, *where, "--", "python", script.name, **colab)
    assert "Successfully opened dynamic library libcuda.so.1" in done.out + done.err, done
