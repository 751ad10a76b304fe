"""Real builds other than the published wheels, each as a column."""

import subprocess
import tarfile

import pytest

from harness.engine.backends.containers import commit_image
from harness.engine.backends.docker import Docker
from harness.engine.environments import folders
from harness.engine.environments.scratch import open_scratch
from tests.driver import ROOT, harness_json, x86_only
from tests.integration import published

CASES = ["unknown-rank/from-generator", "gs-scheme/gfile"]


def outcomes(done):
    return {name: (cell["outcome"], cell["symptom"]) for name, cell in done.cells.items()}


@pytest.fixture
def installed():
    with open_scratch() as scratch:
        yield published.environment(scratch, "2.16.1")


def test_a_virtual_environment_runs_as_it_stands(local, installed, tmp_path):
    mine = tmp_path / "my env"
    make = [installed / "bin/python", "-B", "-m", "venv", "--without-pip", "--system-site-packages"]
    subprocess.run([*make, mine], check=True)
    before = sorted(mine.rglob("*"))
    done = harness_json("run", "gs-scheme/gfile", "--tf", mine)
    assert (done.code, done.only["outcome"], done.only["backend"]) == (0, "pass", "local"), done
    (record,) = done.json["environments"].values()
    assert record["packages"][record["distribution"]] == done.only["tensorflow"] == "2.16.1"
    assert sorted(mine.rglob("*")) == before
    assert folders.is_whole(installed)


@pytest.mark.slow
def test_an_image_runs_with_its_own_python(engine, installed, tmp_path):
    name = "tf-harness:with-tensorflow"
    with tarfile.open(tmp_path / "env.tar", "w") as archive:
        archive.add(installed, "opt/mine")
    with (tmp_path / "env.tar").open("rb") as archive:
        own = {"entrypoint": ["false"], "environment": {"PATH": "/opt/mine/bin:/usr/bin:/bin"}}
        commit_image(engine, Docker(print).images.get("linux", None), [archive], name, **own)
    (tmp_path / "env.tar").unlink()
    try:
        done = harness_json("run", *CASES, "--tf", f"docker:{name}")
    finally:
        engine.images.remove(name, force=True)
    assert outcomes(done) == {"from-generator": ("fail", "unknown-rank"), "gfile": ("pass", None)}


@x86_only
@pytest.mark.slow
def test_conda_forges_build_runs(backend):
    done = harness_json("run", *CASES, "--tf", "conda:2.11.1", "--backend", backend)
    assert outcomes(done) == {"from-generator": ("pass", None), "gfile": ("pass", None)}, done
    (record,) = done.json["environments"].values()
    assert record["packages"]["tensorflow-base"] == "2.11.1"


@x86_only
@pytest.mark.slow
def test_a_real_source_build_gives_the_reports_error(engine):
    done = harness_json("run", "--profile", "source-build")
    assert (done.code, done.cells["local-copy"]["outcome"]) == (0, "pass"), done
    assert "File system scheme 'gs' not implemented" in done.cells["gfile"]["message"]


def test_that_third_partys_build_is_pinned_and_never_runs_outside_a_container():
    (lock,) = (ROOT / "locks").glob("*tflex*")
    assert "5aa694581a95f697ec32efd46ff634c7d70e0204f393fe0c9c63b9b2d84cf282" in lock.read_text()
    done = harness_json("run", "--profile", "source-build", "--backend", "local")
    assert {each["reason"] for each in done.json["results"]} == {
        "an `image` needs the Docker backend"
    }
