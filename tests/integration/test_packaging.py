"""The harness as it is installed outside its checkout, and as nox offers it."""

import json
import subprocess
import sys
import tomllib

import nox
import pytest
from uv import find_uv_bin

from tests.driver import ROOT
from tests.folders import git


def output(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def repository(folder):
    """Of the files as they are now, which need not be committed, or in a checkout."""
    git(ROOT, f"--git-dir={folder}", "init", "--bare")
    for command in (["add", "."], ["commit", "-m", "All"]):
        git(ROOT, f"--git-dir={folder}", f"--work-tree={ROOT}", *command)
    return folder


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.slow)])
def test_an_installed_harness_has_its_matrix_scenarios_locks_and_dockerfiles(
    tmp_path, engine, source
):
    uv = find_uv_bin()
    if source == "wheel":
        # By way of the source archive.
        output(uv, "build", "--out-dir", tmp_path, ROOT, cwd=tmp_path)
        (package,) = tmp_path.glob("*.whl")
    else:
        package = f"git+{repository(tmp_path / 'repository').as_uri()}"
    output(uv, "venv", "--python", sys.executable, "env", cwd=tmp_path)
    output(uv, "pip", "install", "--python", "env", package, cwd=tmp_path)
    run = [
        "run",
        "end-of-sequence/iterate",
        "--environment",
        "2.16.1",
        "--backend",
        "docker",
        "--json",
        "-",
    ]
    report = json.loads(output(tmp_path / "env/bin/tf-harness", *run, cwd=tmp_path))
    (result,) = report["results"]
    assert (result["outcome"], result["source"]) == ("warn", None)
    committed = json.loads((ROOT / "locks" / f"{result['environment']}.json").read_text())
    assert [json.loads(text)["packages"] for text in report["locks"].values()] == [
        committed["packages"]
    ]


def test_nox_has_a_tagged_session_for_each_environment():
    def sessions(*flags):
        return [
            each["session"]
            for each in json.loads(
                output(sys.executable, "-m", "nox", "-l", "--json", *flags, cwd=ROOT)
            )
        ]

    assert sessions() == ["matrix"]
    assert sessions("-t", "tf1") == ["tf-1.15.0", "tf-1.2.1-windows-x86_64"]
    assert sessions("-t", "gpu") == ["tf-2.2.0-cuda-tested", "tf-2.16.1-cuda-tested"]


def test_the_noxfile_loads_with_only_the_oldest_of_what_its_header_names(tmp_path):
    """That is all that `pipx run nox` has when it reads the file."""
    header = nox.project.load_toml(ROOT / "noxfile.py")["dependencies"]
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert set(header) <= {*project["dependencies"], *project["optional-dependencies"]["test"]}
    uv = find_uv_bin()
    output(uv, "venv", "--python", sys.executable, "env", cwd=tmp_path)
    lowest = ["--resolution=lowest-direct", "--only-binary=:all:"]
    output(uv, "pip", "install", "--python", "env", *lowest, *header, cwd=tmp_path)
    assert "matrix" in output(tmp_path / "env/bin/nox", "-l", "--script-mode=none", cwd=ROOT)
