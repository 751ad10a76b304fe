"""Build the images in dockerfiles/, on a base that is pulled or made from Debian's packages."""

import contextlib
import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import docker
import docker.errors

from harness import interrupts, places
from harness.backends.engine import LABEL, asking_engine
from harness.environments import folders
from harness.errors import Fault

SUITE = "bookworm"
PULLED_BASE = f"debian:{SUITE}-slim"
BOOTSTRAPPED_BASE = f"tf-harness-base:{SUITE}"


class Images:
    def __init__(self, client: docker.DockerClient, notify: Callable[[str], None]) -> None:
        self._client = client
        self._notify = notify
        self._built: dict[tuple[str, str | None], str | Fault] = {}

    def get(self, dockerfile: str, base: str | None) -> str:
        """The id of the image of `dockerfiles/DOCKERFILE/`, on the default base or the given."""
        if (dockerfile, base) not in self._built:  # Or building one would hold up the others' use.
            with folders.guarded(places.cache() / f"image-{dockerfile}"):
                if (dockerfile, base) not in self._built:
                    self._built[dockerfile, base] = self._try_to_build(dockerfile, base)
        built = self._built[dockerfile, base]
        if isinstance(built, Fault):
            raise built
        return built

    def present_base(self) -> str | None:
        return next((name for name in (PULLED_BASE, BOOTSTRAPPED_BASE) if self._find(name)), None)

    def remove_built(self) -> None:
        with asking_engine("list images"):
            built = self._client.images.list(filters={"label": LABEL})
        for name in [*(tag for image in built for tag in image.tags), BOOTSTRAPPED_BASE]:
            if name.startswith(("tf-harness:", "tf-harness-base:")):
                with contextlib.suppress(docker.errors.APIError):  # Absent, or in use.
                    self._client.images.remove(name)

    def _try_to_build(self, dockerfile: str, base: str | None) -> str | Fault:
        try:
            with folders.guarded(places.cache() / "image-base"):
                found = self._base(base)
            return self._build(dockerfile, found)
        except Fault as fault:
            return fault

    def _find(self, name: str) -> str | None:
        with asking_engine(f"look for {name}"):
            try:
                return str(self._client.images.get(name).id)
            except docker.errors.ImageNotFound:
                return None

    def _base(self, named: str | None) -> str:
        if named:
            return named if self._find(named) else self._pull(named)
        if present := self.present_base():
            return present
        try:
            return self._pull(PULLED_BASE)
        except Fault as fault:
            if not shutil.which("mmdebstrap"):
                raise Fault(
                    f"{PULLED_BASE} cannot be pulled, and mmdebstrap is not installed to make a "
                    "base image"
                ) from fault
            return self._bootstrap()

    def _pull(self, name: str) -> str:
        if os.environ.get("TF_HARNESS_NO_PULL"):
            raise Fault(f"The image {name} is absent, and TF_HARNESS_NO_PULL is set")
        with asking_engine(f"pull {name}"):
            self._client.images.pull(name)
        return name

    def _bootstrap(self) -> str:
        self._notify(f"{PULLED_BASE} cannot be pulled; making a base image with mmdebstrap.")
        with tempfile.TemporaryDirectory(prefix="tf-harness-") as folder:
            archive = Path(folder, "base.tar")
            done = interrupts.run(["mmdebstrap", "--variant=minbase", SUITE, archive])
            if done.returncode:
                errors = [line for line in done.stderr.splitlines() if line.startswith("E:")]
                raise Fault(f"mmdebstrap could not make a base image: {' '.join(errors[:2])}")
            repository, _, tag = BOOTSTRAPPED_BASE.partition(":")
            with asking_engine("import the base image"):
                self._client.api.import_image_from_file(str(archive), repository, tag)
        return BOOTSTRAPPED_BASE

    def _build(self, dockerfile: str, base: str) -> str:
        context = places.shipped("dockerfiles") / dockerfile
        content = b"".join(file.read_bytes() for file in sorted(context.iterdir()))
        digest = hashlib.sha256(f"{self._find(base)}".encode() + content).hexdigest()
        name = f"tf-harness:{dockerfile}-{digest[:12]}"
        if found := self._find(name):
            return found
        self._notify(f"Building the image {name}.")
        with asking_engine(f"build {name}"):
            image, _ = self._client.images.build(
                path=str(context),
                tag=name,
                buildargs={"BASE": base},
                labels={LABEL: dockerfile},
                network_mode="host",  # So that apt reaches the same mirror as this machine.
                rm=True,
                forcerm=True,
                timeout=1800,
            )
        return str(image.id)
