"""The GitHub Actions workflow, as far as it can be checked without GitHub."""

import json
import os
import subprocess
import sys

from harness.config.platforms import host_platform
from harness.environments import conda
from tests.driver import ROOT, environment, harness


def jobs(**variables):
    command = [sys.executable, ".github/jobs.py", "macos", "nightly"]
    listed = json.loads(subprocess.check_output(command, cwd=ROOT, env=environment(**variables)))
    return {job["environment"]: job for job in listed}


def test_actionlint_accepts_the_workflow(tmp_path):
    platform = host_platform()
    conda.install(conda.solve("3.11", ["actionlint", "shellcheck"], platform), platform, tmp_path)
    command = [tmp_path / "bin" / "actionlint", ".github/workflows/matrix.yml"]
    path = {"PATH": f"{tmp_path / 'bin'}:{os.defpath}"}
    done = subprocess.run(command, cwd=ROOT, env=path, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, ""), done


def test_each_environment_gets_a_runner_of_its_platform_and_a_gpu_only_if_there_is_one():
    plain, with_gpu = jobs(GPU_RUNNER=""), jobs(GPU_RUNNER="a100")
    assert plain["nightly"]["runner"] == "ubuntu-latest"
    assert plain["1.2.1-windows-x86_64"]["runner"] == "windows-latest"
    assert plain["2.16.1-macos-arm64"]["runner"] == "macos-latest"
    assert {with_gpu[name]["runner"] for name in with_gpu.keys() - plain.keys()} == {"a100"}
    flags = plain["2.16.1-macos-arm64"]["flags"].split()
    planned = harness("run", *flags, "--dry-run", "--backend", "local", cwd=ROOT)
    assert planned.code == 0 and planned.out.startswith("2.16.1-macos-arm64"), planned
