"""A service that runs beside the case, in its environment. What it prints is not the case's."""

import os
import re
import subprocess
import sys
import time
from typing import Any, Callable, Dict, List, Optional

from .workspace import Workspace


class Sidecar:
    def __init__(self, script: str, env: Dict[str, str], workspace: Workspace) -> None:
        self._log = os.path.join(workspace.root, script + ".log")
        with open(self._log, "wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-m", f"{__package__}.{script}"],
                # TensorFlow takes all of a GPU's memory, and the case needs that.
                env={**os.environ, **env, "CUDA_VISIBLE_DEVICES": "-1"},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def wait_until_ready(self, seconds: float, heartbeat: Callable[[], object]) -> Dict[str, str]:
        """The variable through which the case finds it. Exits if it does not come up."""
        give_up = time.monotonic() + seconds
        while self._process.poll() is None and time.monotonic() < give_up:
            ready = re.search(r"\nready: (\w+)=(.+)\n", self._printed())
            if ready:
                return {ready.group(1): ready.group(2)}
            heartbeat()
            time.sleep(0.05)
        self._process.kill()
        sys.exit(self.trouble() or "a service did not start in time")

    def trouble(self) -> Optional[str]:
        if self._process.poll() is None:
            return None
        return "a service stopped: " + self._printed().strip().rpartition("\n")[2]

    def _printed(self) -> str:
        with open(self._log, encoding="utf-8", errors="replace") as log:
            return log.read()


def start_services(
    job: Dict[str, Any], inputs: str, workspace: Workspace, heartbeat: Callable[[], object]
) -> List[Sidecar]:
    """Start the job's sidecars, and complete its variables with where its services are."""
    job["env"].update({name: os.path.join(inputs, path) for name, path in job["paths"].items()})
    sidecars = [Sidecar(script, job["env"], workspace) for script in job["sidecars"]]
    for sidecar in sidecars:
        job["env"].update(sidecar.wait_until_ready(job["import_timeout"], heartbeat))
    return sidecars
