"""The base image: Debian as pulled, else as made by mmdebstrap, else conda-forge's packages."""

import os
import shutil
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path

import docker

from harness import interrupts
from harness.engine.backends.engine import asking_engine
from harness.engine.backends.pulling import find_image, may_pull, pull
from harness.engine.config.platforms import Platform
from harness.engine.environments import conda_base
from harness.errors import Fault, Unavailable

SUITE = "bookworm"
PINNED = "debian@sha256:abd67ffcfa541b485a3dff59865ab629aa048a6c613e639d36e7456b0b229241"
"""debian:bookworm-slim of August 2026, for every architecture."""
REPOSITORY = "tf-harness-base"

_TAGGED = f"debian:{SUITE}-slim"
_BOOTSTRAPPED = f"{REPOSITORY}:{SUITE}"


class Bases:
    def __init__(
        self, client: docker.DockerClient, platform: Platform, notify: Callable[[str], None]
    ) -> None:
        self._client = client
        self._platform = platform
        self._notify = notify
        self._chosen = os.environ.get("TF_HARNESS_BASE_IMAGE")
        self._from_conda = f"{REPOSITORY}:conda-{conda_base.digest()[:12]}"

    def get(self, named: str | None, *, debian: bool) -> str:
        """The name of one that the engine then has. `debian` is for an image that runs apt."""
        if named := named or self._chosen:
            if not find_image(self._client, named):
                pull(self._client, named)
            return named
        if present := self._present(PINNED, _BOOTSTRAPPED):
            return present
        if not debian and self._present(self._from_conda):
            return self._from_conda
        try:
            pull(self._client, PINNED)
        except Fault as fault:
            return self._present(_TAGGED) or self._make(str(fault), debian)
        return PINNED

    def without_debian(self) -> str | None:
        """Why none can be had, as far as that is known without trying to pull it."""
        if self._chosen or shutil.which("mmdebstrap"):
            return None
        if self._present(PINNED, _BOOTSTRAPPED, _TAGGED):
            return None
        has_failed = not may_pull() or self._present(self._from_conda)
        return _NO_DEBIAN if has_failed else None

    def describe(self) -> str:
        if present := self._chosen or self._present(PINNED, _BOOTSTRAPPED, self._from_conda):
            return present
        means = "with mmdebstrap" if shutil.which("mmdebstrap") else "from conda-forge"
        return f"{_TAGGED} will be pulled, or else one made {means}"

    def _present(self, *names: str) -> str | None:
        return next((name for name in names if find_image(self._client, name)), None)

    def _make(self, why: str, debian: bool) -> str:
        with tempfile.TemporaryDirectory(prefix="tf-harness-") as folder:
            file = Path(folder, "base.tar")
            if shutil.which("mmdebstrap"):
                self._notify(f"{why}. Making a base image with mmdebstrap.")
                if not (failure := _bootstrap(file)):
                    return self._import(file, _BOOTSTRAPPED)
                why = failure
                if debian:
                    raise Fault(why)
            if debian:
                raise Unavailable(_NO_DEBIAN)
            self._notify(f"{why}. Making a base image from conda-forge's packages.")
            with tarfile.open(file, "w") as archive:
                conda_base.pack_base(self._platform, archive)
            return self._import(file, self._from_conda)

    def _import(self, file: Path, name: str) -> str:
        with asking_engine("import the base image"):
            self._client.api.import_image_from_file(str(file), *name.split(":"))
        return name


_NO_DEBIAN = (
    f"its image is built on Debian, which cannot be pulled; load {_TAGGED}, or install mmdebstrap"
)


def _bootstrap(file: Path) -> str | None:
    done = interrupts.run(["mmdebstrap", "--variant=minbase", SUITE, file])
    errors = [line for line in done.stderr.splitlines() if line.startswith("E:")]
    return (
        f"mmdebstrap could not make a base image: {' '.join(errors[:2])}"
        if done.returncode
        else None
    )
