"""Run the probe in one of this machine's Pythons, as the user."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from harness.engine.backends.local import LocalGuest, can_isolate
from harness.engine.backends.protocol import GUEST
from harness.engine.services.stand_ins import Provision
from harness.tools.check_build.probe import session
from harness.tools.check_build.probe.transcript import Transcript

# The rest of the user's variables stay, since a build may need them to find its libraries.
_CREDENTIALS_AND_ROUTES = re.compile(
    r"(GOOGLE|GCS|GCE|CLOUDSDK|AWS|S3|HADOOP)_.*|.*_PROXY|.*_EMULATOR_HOST", re.IGNORECASE
)


def probe_python(python: Path, timeout: float, variables: Mapping[str, str]) -> Transcript:
    """With no credentials, and with no network where the system can take it away."""
    isolated = can_isolate()
    obstacle = None
    if sys.platform == "win32":
        obstacle = "a Windows build ignores proxies, so it cannot be led to the emulator"
    with session.open_inputs(emulator=not obstacle, isolated=isolated) as (inputs, provision):
        kept = {
            name: value
            for name, value in os.environ.items()
            if not _CREDENTIALS_AND_ROUTES.fullmatch(name)
        }
        # Where the client would otherwise find the user's gcloud login.
        kept |= {"CLOUDSDK_CONFIG": str(inputs), **variables}
        options = ["--isolate"] * isolated + session.relay_options(provision)
        options += [f"--overlay={target}={name}" for target, name in provision.overlays.items()]
        guest = _start(python, inputs, provision, kept, options)
        return session.listen(guest, timeout, provision, obstacle)


def read_bucket(
    python: Path, timeout: float, variables: Mapping[str, str], bucket: str
) -> Transcript:
    """With the user's own credentials and network."""
    with session.open_inputs(emulator=False) as (inputs, provision):
        own = {**os.environ, **variables}
        if key := own.get("GOOGLE_APPLICATION_CREDENTIALS"):
            own["GOOGLE_APPLICATION_CREDENTIALS"] = os.path.abspath(key)
        guest = _start(python, inputs, provision, own, [], bucket)
        return session.listen(guest, timeout, provision, None)


def _start(
    python: Path,
    inputs: Path,
    provision: Provision,
    variables: Mapping[str, str],
    options: Sequence[str],
    *arguments: str,
) -> LocalGuest:
    command = [str(python), str(inputs / GUEST / session.PROBE), *arguments]
    if sys.platform != "win32":
        command = [sys.executable, "-B", "-E", "-S", "-m", GUEST, "entry", *options, "--", *command]
    # What activating a conda environment would add. Its DLLs are found through PATH.
    folders = [python.parent, python.parent / "Library" / "bin", variables.get("PATH", "")]
    path = {"PATH": os.pathsep.join(map(str, folders))}
    ours = session.variables_for(provision, str(inputs))
    return LocalGuest(command, {**variables, **path, **ours}, inputs)
