"""Build the images in dockerfiles/, and pull or make the base image under them.

The base is Debian as pulled, else as made by mmdebstrap, else conda-forge's packages.
"""

import contextlib
import hashlib
import os
import re
import shutil
import tarfile
from collections.abc import Callable
from pathlib import Path

import docker
import docker.auth
import docker.errors
from docker.credentials.errors import StoreError
from pydantic import TypeAdapter

from harness import interrupts, logs, places
from harness.engine.backends.containers import LABEL, asking_engine
from harness.engine.config.platforms import Platform
from harness.engine.environments import folders
from harness.engine.environments.archives import add_file, add_folder, add_link
from harness.engine.environments.lock import CondaPackage
from harness.errors import Fault, Unavailable, UsageError
from harness.files import write_text

SUITE = "bookworm"
PINNED = "debian@sha256:abd67ffcfa541b485a3dff59865ab629aa048a6c613e639d36e7456b0b229241"
"""debian:bookworm-slim of August 2026, for every architecture."""
REPOSITORY = "tf-harness-base"

_TAGGED = f"debian:{SUITE}-slim"
_BOOTSTRAPPED = f"{REPOSITORY}:{SUITE}"

_NO_DEBIAN = (
    f"its image is built on Debian, which cannot be pulled; load {_TAGGED}, or install mmdebstrap"
)
CONDA_BASE = Path(__file__).with_name("conda_base.json")
"""Written by maintenance/lock_base.py."""

_PLACES = {
    r"[^/]+/sysroot/(lib64/[^/]+)": r"\1",
    r"[^/]+/sysroot/usr/lib64/(locale/C\.utf8/.+)": r"usr/lib/\1",
    r"[^/]+/sysroot/(sbin/ldconfig)": r"\1",
    r"(bin/[^/]+|lib/[^/]+\.so\.[^/]+|share/zoneinfo/.+)": r"usr/\1",
}
_LINKS = {"bin": "usr/bin", "lib": "lib64", "usr/lib64": "lib", "usr/bin/sh": "bash"}
_FILES = {
    "etc/passwd": "root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/nonexistent:/bin/false\n",
    "etc/group": "root:x:0:\nnogroup:x:65534:\n",
    "etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
    "etc/ssl/certs/ca-certificates.crt": "",
}


class Images:
    def __init__(
        self, client: docker.DockerClient, platform: Platform, notify: Callable[[str], None]
    ) -> None:
        self._client = client
        self._platform = platform
        self._notify = notify
        self._chosen_base = os.environ.get("TF_HARNESS_BASE_IMAGE")
        self._no_pull = bool(os.environ.get("TF_HARNESS_NO_PULL"))
        content = repr((CONDA_BASE.read_text("utf-8"), _PLACES, _LINKS, _FILES)).encode()
        self._conda_base = f"{REPOSITORY}:conda-{hashlib.sha256(content).hexdigest()[:12]}"
        self._built: dict[tuple[str, str | None], str | Fault | Unavailable] = {}

    def get(self, dockerfile: str, base: str | None) -> str:
        """The id of the image of `dockerfiles/DOCKERFILE/`, on the default base or the given."""
        key = (dockerfile, base)
        if key not in self._built:  # Or building one would hold up the others' use.
            with folders.guarded(places.cache() / f"image-{dockerfile}"):
                try:
                    self._built[key] = self._built.get(key) or self._build(dockerfile, base)
                except (Fault, Unavailable) as error:
                    self._built[key] = error
        built = self._built[key]
        if isinstance(built, Exception):
            raise built
        return built

    def as_it_is(self, name: str) -> str:
        """For a single look, building ours on top of it would take longer, and stay behind."""
        if self._no_pull and not self._find(name):
            raise UsageError(f"The image {name} is absent, and TF_HARNESS_NO_PULL is set.")
        return self.base(name, debian=False)

    def empty(self) -> str:
        """One with no file, for a container that is never started."""
        name = f"{REPOSITORY}:empty"
        if not self._find(name):
            with asking_engine("import an empty image"):
                self._client.api.import_image_from_data(bytes(10240), *name.split(":"))
        return name

    def is_anothers(self, name: str) -> bool:
        """Whether the engine has an image of this name that lacks our label."""
        with asking_engine(f"look at {name}"):
            return bool(self._find(name)) and LABEL not in self._client.images.get(name).labels

    def remove_built(self) -> None:
        for repository in ("tf-harness", REPOSITORY):
            with asking_engine("list images"):
                built = self._client.images.list(repository)
            for name in (tag for image in built for tag in image.tags):
                if name.rpartition("/")[2].startswith(f"{repository}:"):
                    with contextlib.suppress(docker.errors.APIError):  # It is in use.
                        self._client.images.remove(name)

    def base(self, named: str | None, *, debian: bool) -> str:
        """The name of a base that the engine then has. `debian` is for an image that runs apt."""
        if named := named or self._chosen_base:
            if not self._find(named):
                self._pull(named)
            return named
        if present := self._present(PINNED, _BOOTSTRAPPED):
            return present
        if not debian and self._present(self._conda_base):
            return self._conda_base
        try:
            self._pull(PINNED)
        except Fault as fault:
            return self._present(_TAGGED) or self._make_base(str(fault), debian)
        return PINNED

    def without_debian(self) -> str | None:
        """Why no Debian can be had, as far as that is known without trying to pull it."""
        can_be_had = self._chosen_base or shutil.which("mmdebstrap")
        if can_be_had or self._present(PINNED, _BOOTSTRAPPED, _TAGGED):
            return None
        has_failed = self._no_pull or self._present(self._conda_base)
        return _NO_DEBIAN if has_failed else None

    def describe_base(self) -> str:
        if present := self._chosen_base or self._present(PINNED, _BOOTSTRAPPED, self._conda_base):
            return present
        means = "with mmdebstrap" if shutil.which("mmdebstrap") else "from conda-forge"
        return f"{_TAGGED} will be pulled, or else one made {means}"

    def _find(self, name: str) -> str | None:
        with asking_engine(f"look for {name}"), contextlib.suppress(docker.errors.ImageNotFound):
            return str(self._client.images.get(name).id)
        return None

    def _pull(self, name: str) -> None:
        if self._no_pull:
            raise Fault(f"The image {name} is absent, and TF_HARNESS_NO_PULL is set")
        login, trouble = _credentials_for(name)
        with asking_engine(f"pull {name}{trouble}"):
            # A failure after the first byte is only a line of the progress.
            for line in self._client.api.pull(name, stream=True, decode=True, auth_config=login):
                if "error" in line:
                    raise docker.errors.DockerException(line["error"])

    def _present(self, *names: str) -> str | None:
        return next((name for name in names if self._find(name)), None)

    def _make_base(self, why: str, debian: bool) -> str:
        with folders.temporary() as folder:
            file = folder / "base.tar"
            if shutil.which("mmdebstrap"):
                self._notify(f"{why}. Making a base image with mmdebstrap.")
                done = interrupts.run(["mmdebstrap", "--variant=minbase", SUITE, file])
                if not done.returncode:
                    return self._import(file, _BOOTSTRAPPED)
                errors = [line for line in done.stderr.splitlines() if line.startswith("E:")]
                why = f"mmdebstrap could not make a base image: {' '.join(errors[:2])}"
                if debian:
                    raise Fault(why)
            if debian:
                raise Unavailable(_NO_DEBIAN)
            self._notify(f"{why}. Making a base image from conda-forge's packages.")
            with tarfile.open(file, "w") as archive:
                _pack_conda_base(self._platform, archive)
            return self._import(file, self._conda_base)

    def _import(self, file: Path, name: str) -> str:
        with asking_engine("import the base image"):
            self._client.api.import_image_from_file(str(file), *name.split(":"))
        return name

    def _build(self, dockerfile: str, named: str | None) -> str:
        with folders.guarded(places.cache() / "image-base"):
            base = self.base(named, debian=dockerfile != "linux")
        context = places.shipped("dockerfiles") / dockerfile
        content = b"".join(file.read_bytes() for file in sorted(context.iterdir()))
        digest = hashlib.sha256(f"{self._find(base)}".encode() + content).hexdigest()
        name = f"tf-harness:{dockerfile}-{digest[:12]}"
        if found := self._find(name):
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


def _credentials_for(name: str) -> tuple[dict[str, str], str]:
    """A public image needs none, so a helper that is absent or logged out is only worth a word."""
    try:
        registry = docker.auth.resolve_repository_name(name)[0]
        return dict(docker.auth.load_config().resolve_authconfig(registry) or {}), ""
    except (docker.errors.DockerException, StoreError, OSError, ValueError):
        return {}, " without the credentials of its configuration, which cannot be had"


def _pack_conda_base(platform: Platform, archive: tarfile.TarFile) -> None:
    from harness.engine.environments import conda  # Loads rattler, which a warm run never needs.

    locked = TypeAdapter(dict[Platform, list[CondaPackage]]).validate_json(CONDA_BASE.read_bytes())
    if platform not in locked:
        raise Fault(f"no base image is locked for {platform}; install mmdebstrap to make one")
    conda.add_to_archive(locked[platform], archive, _place)
    add_folder(archive, "tmp", 0o1777)
    for name, target in _LINKS.items():
        add_link(archive, name, target)
    for name, text in _FILES.items():
        add_file(archive, name, text.encode())


def _place(name: str) -> str | None:
    """Only what is needed to run programs. The rest is for compiling them."""
    for pattern, place in _PLACES.items():
        if found := re.fullmatch(pattern, name):
            return found.expand(place)
    return None
