"""Set a job up as the supervisor would, then run a command there on the caller's own streams."""

import json
import os
import shutil
import signal
import subprocess
import sys
from typing import List

from .sidecar import start_services
from .workspace import Workspace


def main(arguments: List[str]) -> None:
    inputs, work = map(os.path.abspath, arguments[:2])
    with open(os.path.join(inputs, "batch.json"), encoding="utf-8") as file:
        (job,) = json.load(file)["jobs"]
    workspace = Workspace(work)
    os.environ.update(workspace.variables())
    workspace.reset(job, inputs)
    start_services(job, inputs, workspace, lambda: None)
    shell = "cmd.exe" if sys.platform == "win32" else shutil.which("bash") or "sh"
    command = arguments[2:] or [shell]
    signal.signal(signal.SIGINT, lambda *_: None)  # It is meant for the command.
    try:
        code = subprocess.call(command, cwd=workspace.case, env=dict(os.environ, **job["env"]))
    except OSError as error:
        sys.exit(f"{command[0]}: {error.strerror}")
    sys.exit(code if code >= 0 else 128 - code)
