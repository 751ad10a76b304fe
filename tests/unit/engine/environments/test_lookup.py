import datetime

import pytest
from packaging.utils import parse_wheel_filename

from harness.engine.config.column import Recipe
from harness.engine.config.platforms import Platform
from harness.engine.config.releases import parse_releases
from harness.engine.environments.cuda import conda_libraries
from harness.engine.environments.index import Published
from harness.engine.environments.releases import find_build, pin
from harness.errors import Unavailable, UsageError

WHEELS = """
tensorflow-2.0.0-cp37-cp37m-manylinux2010_x86_64.whl
tensorflow_gpu-2.0.0-cp37-cp37m-manylinux2010_x86_64.whl
tensorflow-2.10.0-cp39-cp39-manylinux2014_x86_64.whl
tensorflow-2.10.1-cp39-cp39-manylinux2014_x86_64.whl
tensorflow-2.10.2-cp39-cp39-manylinux2014_x86_64.whl yanked
tensorflow_cpu-2.10.1-cp39-cp39-manylinux2014_x86_64.whl
tensorflow_macos-2.10.1-cp310-cp310-macosx_12_0_arm64.whl
tensorflow-2.11.0-cp39-cp39-win_amd64.whl
tensorflow-2.12.0rc0-cp311-cp311-manylinux2014_x86_64.whl
tf_nightly_cpu-2.12.0.dev1-cp311-cp311-manylinux2014_x86_64.whl
tf_nightly-2.12.0.dev2-cp311-cp311-manylinux2014_x86_64.whl
tf_nightly-2.12.0.dev3-cp311-cp311-macosx_12_0_arm64.whl
"""


class Listing:
    def wheels(self, distribution):
        rows = [
            (parse_wheel_filename(line.split()[0]), "yanked" in line)
            for line in WHEELS.strip().splitlines()
        ]
        now = datetime.datetime.now(datetime.UTC)
        return [
            Published(name, version, tags, now, yanked)
            for (name, version, _, tags), yanked in rows
            if name == distribution
        ]


def pinned(spec, platform="linux-x86_64", **more):
    return pin(Recipe(parse_releases(spec)[0], Platform(platform), **more), Listing())


@pytest.mark.parametrize(
    ("spec", "versions"),
    [
        ("2.10", ["2.10.1"]),
        ("latest", ["2.11.0"]),
        ("2.10..latest", ["2.10.1", "2.11.0"]),
        ("nightly", ["2.12.0.dev2"]),
    ],
)
def test_a_floating_release_passes_over_what_is_yanked_unfinished_or_elsewhere(spec, versions):
    assert [str(recipe.version) for recipe in pinned(spec)] == versions


@pytest.mark.parametrize(
    ("spec", "more", "distribution", "python"),
    [
        ("2.10.1", {}, "tensorflow-cpu", "3.9"),
        ("2.10.0", {}, "tensorflow", "3.9"),
        ("2.10.1", {"cuda": "tested"}, "tensorflow", "3.9"),
        ("2.0.0", {"cuda": "tested"}, "tensorflow-gpu", "3.7"),
        ("2.10.1", {"platform": "macos-arm64"}, "tensorflow-macos", "3.10"),
    ],
)
def test_the_distribution_and_python_come_from_the_files(spec, more, distribution, python):
    build = find_build(pinned(spec, **more)[0], Listing())
    assert (build.distribution, build.python) == (distribution, python)


@pytest.mark.parametrize(
    ("spec", "more", "error", "message"),
    [
        ("2.10.7", {}, UsageError, "nearest is 2.10.2"),
        ("2.0.0", {"platform": "linux-aarch64"}, Unavailable, "no wheel for linux-aarch64"),
        ("2.10.1", {"python": "3.12"}, Unavailable, "only for 3.9"),
        ("2.10.1", {"cuda": "12.3"}, UsageError, "built for CUDA 11.2 with cuDNN 8.1"),
    ],
)
def test_what_does_not_exist_is_said(spec, more, error, message):
    with pytest.raises(error, match=message):
        find_build(pinned(spec, **more)[0], Listing())


def test_cuda_comes_from_conda_until_the_wheel_brings_it():
    assert conda_libraries(pinned("2.2.0", cuda="tested")[0]) == (
        "cudatoolkit 10.1.*",
        "cudnn 7.6.*",
    )
    assert conda_libraries(pinned("2.16.1", cuda="tested")[0]) == ()
    with pytest.raises(Unavailable, match=r"Windows end with 2\.10"):
        conda_libraries(pinned("2.11.0", "windows-x86_64", cuda="tested")[0])
