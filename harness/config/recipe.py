"""A recipe is what an environment is asked to be, before anything is looked up or locked."""

import datetime
import functools
import hashlib
import re
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from harness.config.platforms import Platform
from harness.config.releases import Exact, Release, Wheel
from harness.errors import nearest

TENSORFLOW_NAME = re.compile(r"(tensorflow|tf-nightly)(-(cpu|gpu|intel|macos|cpu-aws|aarch64))?")


@dataclass(frozen=True)
class ProjectRequirements:
    """Unlike `with`, these are taken as of the environment's date where they can be."""

    requirements: tuple[str, ...]
    constraints: tuple[str, ...] = ()
    freeze_of: str | None = None
    """The release whose environment they list in full. There they win over what it requires."""


@dataclass(frozen=True)
class Recipe:
    release: Release
    platform: Platform | None = None
    """None until the backend has said which platform is its own."""
    cuda: str | None = None
    python: str | None = None
    deps: str = "release"
    requirements: tuple[str, ...] = ()
    image: str | None = None
    project: ProjectRequirements | None = None
    lock: str | None = None
    """The digest of a lock that is to be used as it is, in place of resolving."""

    @property
    def version(self) -> Version:
        if not isinstance(self.release, Exact | Wheel):
            raise TypeError(f"{self.release} has not been looked up")
        return self.release.version

    @property
    def target(self) -> Platform:
        if self.platform is None:
            raise TypeError(f"{self.release} has no platform yet")
        return self.platform

    @functools.cached_property
    def name(self) -> str:
        """Different for any two recipes that differ, and safe as a file name."""
        return self.lock_name + (f"-image-{_slug(self.image)}" if self.image else "")

    @functools.cached_property
    def lock_name(self) -> str:
        """The name without the image, which is no part of a lock."""
        own = isinstance(self.release, Wheel)
        parts = [
            str(self.version if own else self.release),
            self.platform,
            self.wheel_sha256 and f"wheel-{self.wheel_sha256[:8]}",
            self.cuda and f"cuda{'-' if self.cuda == 'tested' else ''}{self.cuda}",
            self.python and f"py{self.python}",
            self.deps != "release" and f"deps-{self.deps}",
            self.requirements and f"with-{_slug(' '.join(self.requirements))}",
            self.project
            and f"req-{hashlib.sha256(repr(astuple(self.project)).encode()).hexdigest()[:8]}",
            self.lock and f"lock-{self.lock[:12]}",
        ]
        return "-".join(part for part in parts if isinstance(part, str))

    @property
    def wheel_sha256(self) -> str | None:
        return _sha256(self.release.path) if isinstance(self.release, Wheel) else None

    def adding(self, requirements: Sequence[str]) -> "Recipe":
        if not requirements or self.lock:
            return self
        return replace(self, requirements=tuple(sorted({*self.requirements, *requirements})))

    def flags(self) -> list[str]:
        """The flags of `run` that ask for this recipe."""
        flags = [
            ("--tf", str(self.release)),
            ("--platform", self.platform),
            ("--cuda", self.cuda),
            ("--python", self.python),
            ("--deps", self.deps if self.deps != "release" else None),
            ("--image", self.image),
            ("--lock", self.lock and self.lock[:12]),
            *(("--with", requirement) for requirement in self.requirements),
        ]
        return [word for flag, value in flags if value for word in (flag, str(value))]


@functools.cache
def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _slug(text: str) -> str:
    """One plain pin reads as itself. Anything else gains a hash, since it loses characters."""
    if pin := re.fullmatch(r"([a-z0-9-]{1,32})==([0-9.]{1,16})", text):
        return f"{pin[1]}-{pin[2]}"
    readable = re.sub(r"[^a-z0-9]+", "-", text.lower())[:24].strip("-")
    return f"{readable}-h{hashlib.sha256(text.encode()).hexdigest()[:8]}"


def parse_python(text: str) -> str:
    found = re.fullmatch(r"(?:python|py|v)?\s*(3\.(\d{1,2})(\.\d{1,2})?)", text.strip().lower())
    if not found or int(found[2]) < 6:
        raise ValueError(f"'{text}' is not a Python from 3.6 on. Write it as 3.11 or 3.11.9.")
    return found[1]


def parse_cuda(text: str) -> str | None:
    value = text.strip().lower().removeprefix("v")
    if value == "none":
        return None
    if value != "tested" and not re.fullmatch(r"\d{1,2}\.\d", value):
        raise ValueError(f"'{text}' is not a CUDA version. Write none, tested, or one like 12.3.")
    return value


def parse_deps(text: str) -> str:
    value = text.strip().lower()
    if value in ("release", "latest"):
        return value
    try:
        return datetime.date.fromisoformat(value).isoformat()
    except ValueError:
        advice = nearest(value, ["release", "latest", "YYYY-MM-DD"])
        raise ValueError(f"'{text}' is not a date for the dependencies. {advice}") from None


def parse_requirement(text: str) -> str:
    try:
        requirement = Requirement(text.strip())
    except InvalidRequirement:
        raise ValueError(f"'{text}' is not a requirement. Write it as keras==3.3.3.") from None
    requirement.name = canonicalize_name(requirement.name)
    if requirement.url:
        raise ValueError(f"{requirement.name} is given by a URL, which a lock cannot hold.")
    if TENSORFLOW_NAME.fullmatch(requirement.name):
        raise ValueError(f"'{text}' is TensorFlow itself. Choose it with --tf or `tensorflow:`.")
    return str(requirement)
