"""Run scripts and notebooks through the real guest and judge, on the Python that runs the tests."""

import json
import os
import subprocess
import sys

from harness.engine.backends.protocol import GUEST, Launch
from harness.engine.config.notebook import notebook_text
from harness.engine.config.options import Request
from harness.engine.judging.judge import Health
from harness.engine.planning.request import check
from harness.engine.sites.batch import run_batch


class _Uncontained:
    """Both the backend and its one guest."""

    def start(self, launch):
        path = os.path.dirname(sys.executable) + os.pathsep + os.defpath
        self._process = subprocess.Popen(
            [sys.executable, "-m", GUEST, "supervisor", ".", launch.folder / "work"],
            cwd=launch.inputs,
            env={"PATH": path, "PYTHONUNBUFFERED": "1", "LANG": "C.UTF-8"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
        )
        return self

    def messages(self):
        return iter(self._process.stdout.read1, b"")

    def stop(self):
        self._process.kill()

    def close(self):
        self.stop()
        self._process.communicate()
        return ""


def write_notebook(file, cells, **metadata):
    """A cell is its source, or a tuple of that and its tags."""
    cells = [(cell,) if isinstance(cell, str) else cell for cell in cells]
    notebook = json.loads(notebook_text([source for source, *_ in cells]))
    for cell, (_, *tags) in zip(notebook["cells"], cells, strict=True):
        cell["metadata"] = {"tags": tags}
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps(notebook | {"metadata": metadata}))
    return file


def attempt_at(file, scratch, request=None):
    (target,) = check(request or Request(str(file))).targets
    (folder := scratch / "batch").mkdir()
    job = target.start(file.parent)
    (seen,) = run_batch(_Uncontained(), Launch(None, folder, "test"), [job], fork=False)
    return target.judge(seen, Health())[None]
