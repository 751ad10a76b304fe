"""Run the real command as a user would, and say what a test needs of the machine."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness.engine.config.platforms import Platform, host_platform

ROOT = Path(__file__).resolve().parent.parent
COMMAND = [sys.executable, "-m", "harness"]
OFFLINE = [sys.executable, "-m", "harness.guest", "entry", "--isolate", "--attached", "--"]

x86_only = pytest.mark.skipif(
    host_platform() is not Platform.LINUX_X86_64, reason="this build exists only for Linux x86_64"
)


def missing(what):
    """CI must have it. Elsewhere the test is skipped."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(what)


def program(name):
    return shutil.which(name) or missing(f"{name} is not installed")


@dataclass
class Done:
    code: int
    out: str
    err: str
    json: dict | None = None

    @property
    def cells(self):
        """The results of a run on one release, by case, or by a script's name."""
        results = self.json["results"]
        cells = {each["scenario" if each["case"] == "script" else "case"]: each for each in results}
        assert len(cells) == len(results)
        return cells

    @property
    def only(self):
        (result,) = self.json["results"]
        return result

    def __repr__(self):
        return f"exit {self.code}\n{self.out}\n{self.err}"


def environment(**variables):
    usual = {"PYTHONPATH": str(ROOT), "COLUMNS": "120", "PYTHONDONTWRITEBYTECODE": ""}
    return os.environ | usual | variables


def harness(*arguments, cwd=None, stdin=None, prefix=(), **variables):
    with tempfile.TemporaryDirectory() as elsewhere:
        done = subprocess.run(
            [*prefix, *COMMAND, *map(str, arguments)],
            cwd=cwd or elsewhere,
            env=environment(**variables),
            input=stdin or b"",
            capture_output=True,
            timeout=1200,
        )
    answer = Done(done.returncode, done.stdout.decode(), done.stderr.decode())
    assert "This is a bug in tf-harness" not in answer.err, answer
    return answer


def harness_json(*arguments, **options):
    """The same with --json, whose file is read back."""
    words = list(map(str, arguments))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "answer.json")
        done = harness(words[0], "--json", file, *words[1:], **options)
        assert file.exists(), done
        done.json = json.loads(file.read_text("utf-8"))
    return done
