"""The ways to name a release: exact, a minor, a range, `latest`, `nightly`, or another build."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from packaging.version import InvalidVersion, Version

from harness.engine.config.other_builds import OtherBuild, parse_other_build

OLDEST = Version("1.2.1")
_LAST_MINOR = {1: 15}  # Of each finished major version.
FORMS = (
    "2.16.1, 2.16, 2.12..2.16, latest, nightly, the path of a wheel, a Python or an environment, "
    "docker:IMAGE, conda:SPEC, or DISTRIBUTION==VERSION."
)
_FORMS = f"Write it as {FORMS}"

_DESCRIBED = re.compile(r"v(\d\.\d+\.\d+)(-rc\d+)?-(\d+)-g[0-9a-f]+")  # By `git describe`.
_RELEASE = re.compile(
    r"(?<![\d])(?<!\d\.)([12]\.\d{1,2}(?:\.\d{1,2})?)(?!\d)(?:[-. ]?(rc|dev)[-.]?(\d{1,8}))?",
    re.IGNORECASE,
)
_ANOTHER_PROGRAM = re.compile(r"(?i)(keras|numpy|python|cuda|torch)\W{0,4}\d[\d.]*")


@dataclass(frozen=True)
class Exact:
    version: Version

    def __str__(self) -> str:
        return str(self.version)


@dataclass(frozen=True, order=True)
class Minor:
    """The newest patch of one minor version."""

    major: int
    minor: int

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}"


@dataclass(frozen=True)
class Onwards:
    """Each minor from this one to the newest."""

    first: Minor

    def __str__(self) -> str:
        return f"{self.first}..latest"


@dataclass(frozen=True)
class Newest:
    nightly: bool

    def __str__(self) -> str:
        return "nightly" if self.nightly else "latest"


Release = Exact | Minor | Onwards | Newest | OtherBuild


def parse_releases(text: str, folder: Path = Path()) -> tuple[Release, ...]:
    """The releases of one spec or of several with commas between. A closed range is spelt out."""
    is_one_path = text.strip() and os.path.exists(folder / text.strip())
    specs = [text] if is_one_path else re.split(r",(?!\s*[<>=!~])", text)  # Not in `>=2,<3`.
    specs = [spec.strip() for spec in specs if spec.strip()]
    if not specs:
        raise ValueError(f"no release is named. {_FORMS}")
    return tuple(release for spec in specs for release in _parse(spec, folder))


def parse_version(text: str) -> Version:
    try:
        version = Version(text[:64])
    except InvalidVersion:
        raise ValueError(f"'{text}' is not a release. {_FORMS}") from None
    if not 2 <= len(version.release) <= 3 or version.minor > 999 or version.epoch or version.local:
        raise ValueError(f"'{text}' is not a release. {_FORMS}")
    return version


def _parse(spec: str, folder: Path) -> tuple[Release, ...]:
    if other := parse_other_build(spec, folder):
        return (other,)
    if spec.lower() in ("latest", "nightly"):
        return (Newest(nightly=spec.lower() == "nightly"),)
    if ".." in spec:
        first, _, last = (end.strip() for end in spec.partition(".."))
        return _range(first, last)
    version = parse_version(re.sub(r"\.[x*]$", "", spec, flags=re.IGNORECASE))
    is_minor = len(version.release) == 2 and str(version) == version.base_version
    if version.release < OLDEST.release[: 2 if is_minor else 3]:
        raise ValueError(f"{spec} is older than {OLDEST}, the oldest release that is supported.")
    if is_minor:
        return (Minor(version.major, version.minor),)
    padded = f"{version.major}.{version.minor}.{version.micro}"
    return (Exact(Version(str(version).replace(version.base_version, padded, 1))),)


def _range(first_text: str, last_text: str) -> tuple[Release, ...]:
    first = _range_end(first_text)
    if last_text.lower() == "latest":
        return (Onwards(first),)
    last = _range_end(last_text)
    if last < first:
        raise ValueError(f"the range runs backwards. Did you mean '{last}..{first}'?")
    minors = [first]
    while (current := minors[-1]) < last:
        if current.major == last.major or current.minor < _LAST_MINOR.get(current.major, -1):
            minors.append(Minor(current.major, current.minor + 1))
        elif current.major in _LAST_MINOR:
            minors.append(Minor(current.major + 1, 0))
        else:
            raise ValueError(f"a range cannot end at {last}. Did you mean '{first}..latest'?")
    return tuple(minors)


def _range_end(text: str) -> Minor:
    version = parse_version(text)
    (end,) = _parse(str(version), Path())
    if not isinstance(end, Minor):
        minor = Minor(version.major, version.minor)
        raise ValueError(f"a range runs between minor versions. Write '{minor}' for '{text}'.")
    return end


def typed_release(text: str) -> Version | None:
    """The first in a form's field, such as `tf2.16` or `v2.2.0-rc2-77-gaad398b5e9`.

    A minor version keeps its two parts.
    """
    if found := _RELEASE.search(_ANOTHER_PROGRAM.sub("", _DESCRIBED.sub("", text))):
        return Version("".join(filter(None, found.groups())))
    described = _DESCRIBED.search(text)
    if not described or not (described[2] or described[3] == "0"):  # A nightly counts from 1.12.1.
        return None
    return Version(described[1] + ((described[2] or "") if described[3] == "0" else ""))


def typed_python(text: str) -> str | None:
    """Its minor version, if it is one that cases can run on."""
    found = re.search(r"(?<![\d.])(3\.(?:[6-9]|[1-9]\d))(?!\d)", text)
    return found[1] if found else None
