"""From 2.12 to the newest release: `upgrade` beside tox with tox-uv on every minor.

Both start from empty caches of packages, have two jobs and no container, and are timed once. tox
gets its Python free of charge, and resolves as its users would: today's dependencies, no bytecode.
The project is the example, with tests added that compute for a minute in all.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import HARNESS
from uv import find_uv_bin

from harness import api
from harness.engine.environments.index import Index
from harness.engine.environments.pythons import host_python
from harness.engine.environments.releases import find_build

EXAMPLE = Path(__file__).parent.parent / "examples" / "pump-monitor"
JOBS = "2"
MINUTE = """
import time

import pytest


@pytest.mark.parametrize("number", range(60))
def test_busy(number):
    end = time.thread_time() + 1
    while time.thread_time() < end:
        pass
"""


def project_in(folder: Path) -> Path:
    project = shutil.copytree(EXAMPLE, folder / EXAMPLE.name)
    (project / "matrix.yaml").unlink()
    (project / "tests" / "test_busy.py").write_text(MINUTE)
    return project


def ours(folder: Path) -> tuple[float, float]:
    """The seconds until the highest safe release is printed, and until the end."""
    own = {"TF_HARNESS_CACHE": str(folder / "cache"), "TF_HARNESS_STORE": str(folder / "db")}
    command = [*HARNESS, "upgrade", project_in(folder), "--backend", "local", "--jobs", JOBS]
    start, told = time.perf_counter(), []
    with subprocess.Popen(command, env=os.environ | own, stdout=subprocess.PIPE, text=True) as run:
        for line in run.stdout:
            if line.startswith("Safe up to"):
                told.append(time.perf_counter() - start)
                print(f"{told[-1]:.0f} s: {line}", end="", flush=True)
    if run.returncode != 1 or not told:
        sys.exit(f"upgrade exited with {run.returncode}")
    return told[0], time.perf_counter() - start


def tox(folder: Path) -> float:
    tools, project = folder / "tools", project_in(folder)
    subprocess.run([find_uv_bin(), "venv", "-q", "-p", sys.executable, tools], check=True)
    subprocess.run(
        [find_uv_bin(), "pip", "install", "-q", "-p", tools, "tox", "tox-uv"], check=True
    )
    plan = api.plan(api.Request("pytest", project=project, tf="2.12..latest", backend="local"))
    releases = {f"tf{cell.column.version.minor}": cell.column for cell in plan.cells}
    lines = [f"env_list = {json.dumps(list(releases))}"]
    for name, column in releases.items():
        distribution = find_build(column, Index(print)).distribution  # The wheel that we take.
        settings = {
            "base_python": [str(host_python("3.11"))],
            "deps": [f"{distribution}=={column.version}", "pytest>=7", "pyyaml>=6"],
            "pass_env": ["*"],
            "skip_install": True,
            "commands": [["python", "-m", "pytest", "-q", "--tb=no"]],
        }
        lines += [f"[env.{name}]", *(f"{key} = {json.dumps(it)}" for key, it in settings.items())]
    (project / "tox.toml").write_text("\n".join(lines))
    command = [tools / "bin" / "tox", "p", "-p", JOBS]
    variables = os.environ | {"UV_CACHE_DIR": str(folder / "cache")}
    start = time.perf_counter()
    done = subprocess.run(command, cwd=project, env=variables, capture_output=True, text=True)
    seconds = time.perf_counter() - start
    print(*done.stdout.splitlines()[-len(releases) - 1 :], sep="\n")
    return seconds


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        first, whole = ours(Path(folder))
    with tempfile.TemporaryDirectory() as folder:
        theirs = tox(Path(folder))
    print(f"upgrade: {first:.0f} s to the highest safe release, {whole:.0f} s in all")
    print(f"tox: {theirs:.0f} s; upgrade / tox: {first / theirs:.2f}, {whole / theirs:.2f} in all")


if __name__ == "__main__":
    main()
