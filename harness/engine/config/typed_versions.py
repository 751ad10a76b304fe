"""Read a version as people type it in a form, such as `tf2.16` or `v2.2.0-rc2-77-gaad398b5e9`."""

import re

from packaging.version import Version

_DESCRIBED = re.compile(r"v(\d\.\d+\.\d+)(-rc\d+)?-(\d+)-g[0-9a-f]+")  # By `git describe`.
_RELEASE = re.compile(
    r"(?<![\d])(?<!\d\.)([12]\.\d{1,2}(?:\.\d{1,2})?)(?!\d)(?:[-. ]?(rc|dev)[-.]?(\d{1,8}))?",
    re.IGNORECASE,
)
_ANOTHER_PROGRAM = re.compile(r"(?i)(keras|numpy|python|cuda|torch)\W{0,4}\d[\d.]*")


def typed_release(text: str) -> Version | None:
    """The first that is named. A minor version keeps its two parts."""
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
