"""Build the images in dockerfiles/."""

import contextlib
import hashlib
from collections.abc import Callable

import docker
import docker.errors

from harness import logs, places
from harness.engine.backends import bases
from harness.engine.backends.engine import LABEL, asking_engine
from harness.engine.backends.pulling import find_image
from harness.engine.config.platforms import Platform
from harness.engine.environments import folders
from harness.errors import Fault, Unavailable
from harness.files import write_text


class Images:
    def __init__(
        self, client: docker.DockerClient, platform: Platform, notify: Callable[[str], None]
    ) -> None:
        self.bases = bases.Bases(client, platform, notify)
        self._client = client
        self._notify = notify
        self._built: dict[tuple[str, str | None], str | Fault | Unavailable] = {}

    def get(self, dockerfile: str, base: str | None) -> str:
        """The id of the image of `dockerfiles/DOCKERFILE/`, on the default base or the given."""
        if (dockerfile, base) not in self._built:  # Or building one would hold up the others' use.
            with folders.guarded(places.cache() / f"image-{dockerfile}"):
                if (dockerfile, base) not in self._built:
                    self._built[dockerfile, base] = self._try_to_build(dockerfile, base)
        built = self._built[dockerfile, base]
        if isinstance(built, Exception):
            raise built
        return built

    def empty(self) -> str:
        """One with no file, for a container that is never started."""
        name = f"{bases.REPOSITORY}:empty"
        if not find_image(self._client, name):
            with asking_engine("import an empty image"):
                self._client.api.import_image_from_data(bytes(10240), *name.split(":"))
        return name

    def is_anothers(self, name: str) -> bool:
        """Whether the engine has an image of this name that lacks our label."""
        if not find_image(self._client, name):
            return False
        with asking_engine(f"look at {name}"):
            return LABEL not in self._client.images.get(name).labels

    def remove_built(self) -> None:
        for repository in ("tf-harness", bases.REPOSITORY):
            with asking_engine("list images"):
                built = self._client.images.list(repository)
            for name in (tag for image in built for tag in image.tags):
                if name.rpartition("/")[2].startswith(f"{repository}:"):
                    with contextlib.suppress(docker.errors.APIError):  # It is in use.
                        self._client.images.remove(name)

    def _try_to_build(self, dockerfile: str, base: str | None) -> str | Fault | Unavailable:
        try:
            with folders.guarded(places.cache() / "image-base"):
                found = self.bases.get(base, debian=dockerfile != "linux")
            return self._build(dockerfile, found)
        except (Fault, Unavailable) as error:
            return error

    def _build(self, dockerfile: str, base: str) -> str:
        context = places.shipped("dockerfiles") / dockerfile
        content = b"".join(file.read_bytes() for file in sorted(context.iterdir()))
        digest = hashlib.sha256(f"{find_image(self._client, base)}".encode() + content).hexdigest()
        name = f"tf-harness:{dockerfile}-{digest[:12]}"
        if found := find_image(self._client, name):
            return found
        self._notify(f"Building the image {name}.")
        with asking_engine(f"build {name}"):
            try:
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
            except docker.errors.BuildError as error:
                raise _failed(name, error) from error
        return str(image.id)


def _failed(name: str, error: docker.errors.BuildError) -> Fault:
    """The engine's own reason is only the command and its exit code."""
    printed = "".join(line.get("stream", "") for line in error.build_log)
    lines = [line for line in logs.without_escapes(printed).splitlines() if line.strip()]
    own = [line for line in lines if not line.startswith((" --->", "Removing intermediate"))]
    file = places.cache() / f"{name.replace(':', '-')}.log"
    write_text(file, "\n".join([*lines, error.msg, ""]))
    errors = [line for line in own if line.startswith("E:") or "error" in line.lower()]
    last = logs.one_line((errors or own or [error.msg])[-1])
    return Fault(f"Docker could not build {name}: {last} (the log is in {file})")
