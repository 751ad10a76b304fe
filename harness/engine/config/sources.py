"""Where a project's dependencies come from: its own indexes, or a folder, a file, a URL or git."""

import hashlib
import os
import re
from dataclasses import astuple, dataclass, field, replace
from enum import StrEnum, auto
from pathlib import Path
from urllib.parse import parse_qs, quote, unquote, urlsplit

from packaging.requirements import Requirement
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename

from harness.errors import without_credentials

UNNAMED = "unnamed-dependency"
"""Stands for the name of a bare path or URL, since a `Requirement` must have one."""

ARCHIVE = re.compile(r"(?i).*\.(whl|zip|tar|tgz|tbz|txz|tlz|tar\.(gz|bz2|xz|lz|lzma))")
_URL = re.compile(r"(?i)file:|[a-z][a-z0-9+]+://|git\+")
_NAMED = re.compile(r"(?P<name>[\w.-]+) *(\[[^]]*\])? *@ *(?P<url>[^ ]+)")
_EGG = re.compile(r"[#&]egg=(\w[\w.-]*?)(?:-\d[\w.]*)?(\[[^]]*\])?(?![\w.-])")


def is_public(url: str) -> bool:
    """Whether it is on the index that pip uses unless told otherwise, also by its older names."""
    from pip._internal.models.index import PyPI

    host = re.match(r"https?://(?:www\.)?([^/]*)", url.lower().replace(".python.", "."))
    return host is not None and host[1] in (PyPI.netloc, PyPI.file_storage_domain)


@dataclass(frozen=True)
class NamedIndex:
    """An index that pyproject.toml or a Pipfile declares. Its name finds its password."""

    name: str
    url: str = field(repr=False)
    explicit: bool = False
    """It serves only the packages that are tied to it."""
    default: bool = False
    """It takes the place of the user's own index, and is tried last."""
    flat: bool = False
    """A page or a folder of files, as for --find-links."""


@dataclass
class Indexes:
    """What a project's files say of indexes. A URL may hold a password, so none is ever shown."""

    index_url: str | None = field(default=None, repr=False)
    extra_index_urls: list[str] = field(default_factory=list, repr=False)
    find_links: list[str] = field(default_factory=list, repr=False)
    """URLs, or absolute paths."""
    trusted_hosts: list[str] = field(default_factory=list)
    no_index: bool = False
    named: list[NamedIndex] = field(default_factory=list)
    """In the order in which they are tried. The first that has a package serves it."""
    tied: dict[str, str] = field(default_factory=dict)
    """By a package's normalised name, the name of the only index that may serve it."""
    tied_where: dict[str, dict[str, str]] = field(default_factory=dict)
    """The same by marker, which outranks `tied`. Where no marker holds, the package is free."""

    @property
    def ties(self) -> dict[str, dict[str, str]]:
        """Both kinds, by marker. The empty one always holds."""
        return {name: {"": index} for name, index in self.tied.items()} | self.tied_where

    def __bool__(self) -> bool:
        return self != Indexes()

    @property
    def digest(self) -> str:
        """Empty if there is none. A new password does not change it."""
        described = without_credentials(repr(astuple(self)))
        return hashlib.sha256(described.encode()).hexdigest()[:12] if self else ""

    def add(self, index: NamedIndex) -> NamedIndex:
        """Under another name, if another index has its own."""
        by_name = {each.name: each for each in self.named}
        name, number = index.name, 1
        while name in by_name:
            if by_name[name].url == index.url:
                return by_name[name]
            number += 1
            name = f"{index.name}-{number}"
        has_default = any(each.default for each in self.named) or self.index_url
        self.named.append(replace(index, name=name, default=index.default and not has_default))
        return self.named[-1]

    def tie(self, package: str, index: str, marker: str = "") -> None:
        if marker:
            self.tied_where.setdefault(canonicalize_name(package), {}).setdefault(marker, index)
        else:
            self.tied.setdefault(canonicalize_name(package), index)

    def join(self, later: "Indexes") -> None:
        """What was read first outranks the rest. The main index stays as it is."""
        names = {each.name: self.add(each).name for each in later.named}
        for package, name in later.tied.items():
            self.tie(package, names[name])
        for package, by_marker in later.tied_where.items():
            for marker, name in by_marker.items():
                self.tie(package, names[name], marker)
        for ours, theirs in (
            (self.extra_index_urls, later.extra_index_urls),
            (self.find_links, later.find_links),
            (self.trusted_hosts, later.trusted_hosts),
        ):
            ours.extend(each for each in theirs if each not in ours)


def public_index(name: str = "pypi", *, explicit: bool = False) -> NamedIndex:
    from pip._internal.models.index import PyPI

    return NamedIndex(name, PyPI.simple_url, explicit)


def index_url(written: str, folder: Path) -> str:
    return written if is_url(written) or "$" in written else path_url(written, folder)


def bare_url(url: str) -> str:
    """Without what two spellings of one index may differ in. A password may hold a space."""
    return without_credentials(url.replace(" ", "%20")).rstrip("/")


def host_of(url: str) -> str:
    return re.sub(r"^\w+://|/.*", "", bare_url(url))


class Origin(StrEnum):
    FOLDER = auto()
    FILE = auto()
    """A wheel or a source archive on this machine."""
    URL = auto()
    """The same on a server."""
    GIT = auto()


@dataclass(frozen=True)
class DirectRequirement:
    """A dependency that names its own code, and so is never looked up on an index."""

    origin: Origin
    location: str = field(repr=False)
    """An absolute path, or a URL as git or a browser takes it: no `git+`, revision or fragment."""
    where: str
    """The file and line that ask for it."""
    name: str = ""
    """Normalised. A bare path or URL has none until it is built."""
    revision: str = ""
    subdirectory: str = ""
    extras: tuple[str, ...] = ()
    marker: str = ""
    sha256: tuple[str, ...] = ()
    """If any is given, the file must have one of them."""
    editable: bool = False


class NotInstallable(Exception):
    """Its text is a clause that says why, and shows no URL."""


class NoSuchPath(NotInstallable):
    def __init__(self, path: Path) -> None:
        super().__init__("whose path does not exist")
        self.path = path


def is_url(text: str) -> bool:
    return bool(_URL.match(text))


def safe_name(name: str) -> str:
    """A name for a message, which by mistake may be a URL with a password."""
    return name.rpartition("@")[2]


def standard_line(text: str, folder: Path, *, editable: bool = False) -> str:
    """pip's bare URLs and paths as `name[extras] @ URL ; marker`, and any other line as it is."""
    named = _NAMED.match(text)
    if named and not ARCHIVE.fullmatch(named["name"]):
        url = with_fragment(named["url"], editable=editable)
        return text[: named.start("url")] + url + text[named.end("url") :]
    place, _, marker = (part.strip() for part in text.partition("; " if is_url(text) else ";"))
    extras = ""
    if "#egg=" not in place and (found := re.fullmatch(r"(.+?) *(\[[^]]+\])", place)):
        place, extras = found.groups()
    if is_url(place):
        url = re.sub(r"^git\+([^/:]+@[^/:]+):", r"git+ssh://\1/", place).replace(" ", "%20")
    elif editable or re.search(r"^\.|[/\\]", place) or ARCHIVE.fullmatch(place):
        path, sign, fragment = place.partition("#egg=")
        url = path_url(path, folder) + sign + fragment
    else:
        return text
    pin, egg = wheel_pin(url), _EGG.search(unquote(url))
    name = pin.partition("==")[0] if pin else egg[1] if egg else UNNAMED
    extras = extras or (egg and egg[2]) or ""
    line = f"{name}{extras} @ {with_fragment(url, editable=editable)}"
    return f"{line} ; {marker}" if marker else line


def direct_requirement(requirement: Requirement, where: str, folder: Path) -> DirectRequirement:
    """A relative path starts from `folder`."""
    url, _, fragment = (requirement.url or "").partition("#")
    fields = parse_qs(fragment)
    direct = DirectRequirement(
        Origin.URL,
        url,
        where,
        name="" if requirement.name == UNNAMED else requirement.name,
        subdirectory=fields.get("subdirectory", [""])[0],
        extras=tuple(sorted(requirement.extras)),
        marker=str(requirement.marker or ""),
        sha256=tuple(fields.get("sha256", ())),
        editable="editable" in fields,
    )
    try:
        return _located(direct, folder)
    except ValueError:
        raise NotInstallable("whose URL cannot be read") from None


def wheel_pin(url: str) -> str | None:
    """Such as six==1.16.0, if the URL or path is a wheel's."""
    file_name = unquote(re.sub(r"[?#].*", "", url).split("/")[-1])
    try:
        name, version, _, _ = parse_wheel_filename(file_name)
    except InvalidWheelFilename:
        return None
    return f"{name}=={version}"


def path_url(path: str | Path, folder: Path) -> str:
    return Path(os.path.abspath(folder / os.path.expanduser(path))).as_uri()


def git_url(repository: str, revision: str, folder: Path) -> str:
    """As pip writes what other tools keep in a table."""
    url = repository.removeprefix("git+")
    if "://" not in url:
        is_ssh = re.match(r"[^/]{2,}:", url)  # git@host:path
        url = "ssh://" + url.replace(":", "/", 1) if is_ssh else path_url(url, folder)
    if revision:
        url = re.sub(r"(://[^/]*/[^@#]*)(@[^#]*)?", lambda it: f"{it[1]}@{quote(revision)}", url)
    return f"git+{url}"


def with_fragment(url: str, **fields: object) -> str:
    """pip keeps `subdirectory` and `sha256` there, and we add `editable`."""
    for key, value in fields.items():
        if value:
            url += f"{'&' if '#' in url else '#'}{key}={quote(str(value))}"
    return url


def local_path(url: str, folder: Path) -> Path:
    """Of a `file:` URL, or of a path that stands where a URL should."""
    from urllib.request import url2pathname  # Slow to load.

    if url.lower().startswith("file:"):
        _, host, path, _, _ = urlsplit(url)
        start = {"": "", "localhost": "", ".": ".", "..": ".."}.get(host, f"//{host}")
        url = url2pathname(start + path)
    return Path(os.path.abspath(folder / url.replace("\0", "?")))


def _located(direct: DirectRequirement, folder: Path) -> DirectRequirement:
    parts = urlsplit(direct.location)
    system, _, transport = parts.scheme.partition("+")
    if unset := re.search(r"\$\{\w+\}", direct.location):
        raise NotInstallable(f"which needs {unset[0]}, which is not set")
    if system in ("http", "https"):
        return direct
    if system == "git":
        path, revision = parts.path.rsplit("@", 1) if "@" in parts.path else (parts.path, "")
        query = f"?{parts.query}" if parts.query else ""
        location = f"{transport or system}://{parts.netloc}{path}{query}"
        return replace(direct, origin=Origin.GIT, location=location, revision=unquote(revision))
    if system != "file" and len(system) > 1:  # One letter is a drive.
        raise NotInstallable(f"which comes from {system}, and not from git, HTTP or a path")
    place = local_path(direct.location, folder)
    if os.path.isdir(place):
        inside = place / direct.subdirectory
        if not any(os.path.isfile(inside / name) for name in ("pyproject.toml", "setup.py")):
            raise NotInstallable("whose folder has no pyproject.toml or setup.py")
        return replace(direct, origin=Origin.FOLDER, location=str(place))
    if not os.path.isfile(place):
        raise NoSuchPath(place)
    if not ARCHIVE.fullmatch(place.name):
        raise NotInstallable("whose file is no wheel or source archive")
    return replace(direct, origin=Origin.FILE, location=str(place))
