"""Where a project's dependencies come from, if not simply from the user's package index."""

import hashlib
import re
from dataclasses import astuple, dataclass, field
from enum import StrEnum, auto

from harness.errors import without_credentials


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
