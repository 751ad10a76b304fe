"""What is said of a toolchain before it is installed, on a made-up channel."""

import sys
from types import SimpleNamespace

import pytest
import rattler

from harness.engine.config.platforms import Platform
from harness.engine.environments import conda
from harness.errors import Fault, Unavailable
from harness.tools.build.builder import access, prove_toolchain
from harness.tools.build.plan import BuildRequest, plan_build
from tests.unit.tools.check_build.trees import miniature

CHANNEL = {"python": ["3.11.9"], "bazel": ["3.7.2", "4.0.0", "6.0.0", "6.5.0", "6.6.0", "7.7.1"]}
BOUNDED = {"configure.py": "_TF_MIN_BAZEL_VERSION = '3.1.0'\n_TF_MAX_BAZEL_VERSION = '3.99.0'"}


def solve(python, libraries, platform):
    packages = []
    for name, wanted in map(str.split, [f"python {python}.*", *libraries]):
        spec = rattler.VersionSpec(wanted)
        if not (fitting := [v for v in CHANNEL[name] if spec.matches(rattler.Version(v))]):
            raise Unavailable(name)
        packages.append(SimpleNamespace(name=name, version=fitting[-1]))
    return packages


@pytest.fixture
def prove(tmp_path, monkeypatch):
    monkeypatch.setattr(conda, "solve", solve)

    def prove(files=None, **asked):
        shown = {}
        plan = plan_build(miniature(tmp_path / "tree", files), BuildRequest(**asked))
        prove_toolchain(plan, Platform.LINUX_X86_64, shown.__setitem__)
        return shown

    return prove


def test_each_part_is_named_with_the_version_that_it_resolves_to(prove):
    assert prove() == {"python": "3.11.9", "bazel": "7.7.1"}


@pytest.mark.parametrize(
    ("files", "asked", "said"),
    [
        ({".bazelversion": "6.1.0"}, {}, "no Bazel 6.1.0 .* Give --bazel 6.5.0,"),
        (BOUNDED, {"bazel": "3.1.0"}, "Give --bazel 3.7.2,"),
        ({".bazelversion": "3.8.0"}, {}, "nor another that suits this tree. The next .* 4.0.0"),
        (BOUNDED, {"bazel": "4.0.0"}, "configure refuses Bazel 4.0.0: it takes up to 3.99.0"),
        (BOUNDED, {"bazel": "2.0.0"}, "it takes 3.1.0 or newer"),
        ({"requirements_lock_3_12.txt": ""}, {"python": "3.12"}, "Give --python 3.11."),
    ],
)
def test_what_cannot_be_had_is_said_with_what_can(prove, files, asked, said):
    with pytest.raises(Fault, match=said):
        prove(files, **asked)


def test_the_trees_own_way_past_its_newest_bazel_is_heeded(prove):
    lifted = {"TF_IGNORE_MAX_BAZEL_VERSION": "1"}
    assert prove(BOUNDED, bazel="4.0.0", variables=lifted)["bazel"] == "4.0.0"


@pytest.mark.skipif(sys.platform != "linux", reason="building needs Linux")
def test_a_container_acts_as_the_user_however_the_engine_maps_them(monkeypatch):
    monkeypatch.setattr("os.getuid", lambda: 1000)
    monkeypatch.setattr("os.getgid", lambda: 100)
    usual = "name=seccomp,profile=default"
    assert access([usual]) == {"user": "1000:100"}
    assert access([usual, "name=rootless"]) == {"user": "0:0"}
    assert access(["name=userns"]) == {"user": "1000:100", "userns_mode": "host"}
