"""Install the harness as a user would: from its wheel, on a Python of their own platform."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from harness.engine.environments import conda
from harness.engine.environments.pythons import executable, site_packages
from harness.engine.environments.uv import PLATFORMS, Uv
from tests.driver import ROOT, Done

PYTHON = "3.11"


def install_harness(platform, prefix):
    """Gives the path of the Python."""
    conda.install(conda.solve(PYTHON, (), platform), platform, prefix)
    where = [f"--python-version={PYTHON}", f"--python-platform={PLATFORMS[platform]}"]
    where += [f"--target={prefix / site_packages(platform, PYTHON)}", "--link-mode=copy"]
    install = ["pip", "install", f"--python={sys.executable}", "--reinstall-package=tf-harness"]
    Uv().run([*install, *where, ROOT], prefix)
    return prefix / executable(platform)


@dataclass(frozen=True)
class InstalledHarness:
    python: list
    """The command that starts its Python in `folder`."""
    folder: Path

    def __call__(self, *arguments):
        command = list(map(str, [*self.python, "-m", "harness", *arguments]))
        done = subprocess.run(command, input=b"", capture_output=True, timeout=1200)
        answer = Done(done.returncode, *(each.decode() for each in (done.stdout, done.stderr)))
        assert "Traceback" not in answer.err, answer
        return answer

    def with_json(self, *arguments):
        (file := self.folder / "answer.json").unlink(missing_ok=True)
        done = self(arguments[0], "--json", file.name, *arguments[1:])
        assert file.exists(), done
        done.json = json.loads(file.read_text("utf-8"))
        return done
