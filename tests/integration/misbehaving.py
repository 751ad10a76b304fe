"""Make a scenario of tests/scripts/, and watch the processes of a run."""

import contextlib
import json
import os
import shutil
import subprocess
import time

from harness import places
from harness.engine.config.platforms import Platform, host_platform
from tests.driver import COMMAND, ROOT, environment, program

RELEASE = "2.16.1"
QUICKEST = "1.2.1" if host_platform() is Platform.LINUX_X86_64 else RELEASE
"""For a test in which neither TensorFlow's version nor Python's matters. It halves a run's time."""
PASS = ("pass", None, None)
_OURS = f"of-{os.getpid()}"  # Other test files run the same cases at the same time.


def catalogue(folder, script, table, hang_after=2, release=QUICKEST):
    shutil.copytree(ROOT / "tests" / "scripts", folder / "bad")
    cases = {
        name: {
            "role": "control",
            "summary": name,
            "script": script,
            "args": [name, _OURS],
            "timeout": hang_after if name == "hangs" else 120,
            "expect": {"outcome": outcome} | ({"symptom": symptom} if symptom else {}),
        }
        for name, (outcome, _, symptom) in table.items()
    }
    spec = {
        "title": "t",
        "cause": "c",
        "symptoms": {"it": {"exception": "the symptom"}},
        "cases": cases,
    }
    (folder / "bad" / "scenario.yaml").write_text(json.dumps(spec))
    return ["run", "--scenarios", folder, "--tf", release]


def verdicts(done):
    return {
        name: (cell["outcome"], cell["cause"], cell["symptom"]) for name, cell in done.cells.items()
    }


def running(word):
    found = subprocess.run([program("pgrep"), "-f", word], capture_output=True, text=True)
    return found.stdout.split()


def running_case(name):
    return running(f"behaviours.py {name} {_OURS}$")


def written_by_a_case(name):
    """The text of that file in a running case's folder, the one place where it can write."""
    for file in places.cache().glob(f"scratch/*/batch-*/batch/case/{name}"):
        with contextlib.suppress(FileNotFoundError):
            return file.read_text()
    return None


def has_reached_the_gate():
    return written_by_a_case(f"reached-{_OURS}") is not None


def wait_until(condition, seconds=300):
    give_up = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.2)


@contextlib.contextmanager
def started(*arguments, **variables):
    """The command in the background, in a process group of its own. It is killed at the end."""
    with subprocess.Popen(
        [*COMMAND, *map(str, arguments)],
        env=environment(**variables),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        process_group=0,
    ) as process:
        try:
            yield process
        finally:
            process.kill()
