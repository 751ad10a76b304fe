"""The GitHub Actions workflow, as far as it can be checked without GitHub."""

import json
import os
import shlex
import subprocess
import sys

import yaml

from harness.engine.config.platforms import host_platform
from harness.engine.environments import conda
from tests.driver import COMMAND, ROOT, environment, harness
from tests.integration.suites import PLUGINS, RELEASE, write

RECIPE = (
    (ROOT / "docs" / "gate.md").read_text("utf-8").partition("```yaml\n")[2].partition("```")[0]
)


def jobs(**variables):
    command = [sys.executable, ".github/jobs.py", "macos", "nightly"]
    listed = json.loads(subprocess.check_output(command, cwd=ROOT, env=environment(**variables)))
    return {job["environment"]: job for job in listed}


def test_actionlint_accepts_our_workflow_and_the_manuals(tmp_path):
    platform = host_platform()
    conda.install(conda.solve("3.11", ["actionlint", "shellcheck"], platform), platform, tmp_path)
    (tmp_path / "gate.yml").write_text(RECIPE)
    command = [
        tmp_path / "bin" / "actionlint",
        ".github/workflows/matrix.yml",
        tmp_path / "gate.yml",
    ]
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
    assert planned.code == 0, planned
    assert planned.out.splitlines()[1].startswith("2.16.1-macos-arm64"), planned


def test_the_manuals_gate_passes_a_known_failure_and_fails_a_new_one(tmp_path, engine):
    known = {
        "requirements.txt": f"tensorflow=={RELEASE}\n{PLUGINS}",
        "test_a.py": "def test_known(): assert 0",
    }
    folder = write(tmp_path / "checkout", known)
    first = ["run", "--project", ".", "--write-baseline", "baseline.json"]
    harness(*first, "--", "pytest", cwd=folder)
    step = yaml.safe_load(RECIPE)["jobs"]["gate"]["steps"][-2]["run"]
    line = step.replace("tf-harness", shlex.join(COMMAND))
    summary = write(tmp_path, {"summary": "An earlier step's words"}) / "summary"
    variables = environment(GITHUB_STEP_SUMMARY=str(summary))
    for new, code, said in (
        ("", 0, "No regression."),
        ("def test_new(): 1 / 0", 1, "1 regression."),
    ):
        write(folder, {"test_b.py": new})
        done = subprocess.run(line, shell=True, cwd=folder, env=variables, capture_output=True)
        assert done.returncode == code and said in summary.read_text(), done
    assert summary.read_text().startswith("An earlier step's words")
