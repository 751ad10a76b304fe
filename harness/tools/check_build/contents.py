"""The files of a build, in site-packages or in a wheel, which is untrusted and never extracted."""

import contextlib
import email
import functools
import itertools
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from email.message import Message
from pathlib import Path
from platform import python_version

from packaging.requirements import InvalidRequirement
from packaging.tags import Tag, parse_tag
from packaging.utils import canonicalize_name

from harness.engine.config.axes import TENSORFLOW_NAME
from harness.engine.config.markers import applies, read_requirement
from harness.engine.config.platforms import Platform
from harness.engine.environments import tags
from harness.errors import UsageError
from harness.files import GIGABYTE, MEGABYTE
from harness.tools.check_build.answer import Identity

Files = Mapping[str, Callable[[], Iterator[bytes]]]
"""By its path within site-packages, what reads each file a megabyte at a time."""

PACKAGES = ("tensorflow_core", "tensorflow")  # In 1.15 to 2.1 the code is in the first.
MOST_BYTES = 8 * GIGABYTE
MOST_EXPANSION = 100
"""For each file above `_SMALL`. TensorFlow's libraries expand about 6 times."""

_SMALL = 16 * MEGABYTE
_INSTALLED_AT_TOP = re.compile(r"^[^/]+\.data/(purelib|platlib)/")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError)


class WheelFile:
    def __init__(self, path: Path, archive: zipfile.ZipFile) -> None:
        self.path = path
        self._archive = archive
        members = {_INSTALLED_AT_TOP.sub("", each.filename): each for each in archive.infolist()}
        self.files = {
            name: functools.partial(self._chunks, name, members[name]) for name in members
        }
        self.metadata = self._headers("METADATA")
        try:
            listed = self._headers("WHEEL").get_all("Tag", [])
            self.tags: frozenset[Tag] = frozenset().union(*map(parse_tag, listed))
        except ValueError:
            self.tags = frozenset()
        suited = [platform for platform in Platform if tags.is_for(self.tags, platform)]
        self.platform = suited[0] if len(suited) == 1 else None  # The harness runs no other.

    @property
    def identity(self) -> Identity:
        platforms = ", ".join(sorted({tag.platform for tag in self.tags}))
        return Identity(
            version=self.metadata.get("Version"),
            platform=self.platform or platforms or None,
            python=", ".join(sorted({tag.interpreter for tag in self.tags})) or None,
        )

    def code_holders(self) -> Iterator[str]:
        """The TensorFlow distributions that this one, if it is a stub, brings in."""
        if not TENSORFLOW_NAME.fullmatch(canonicalize_name(self.metadata.get("Name", ""))):
            return
        for text in self.metadata.get_all("Requires-Dist", []):
            with contextlib.suppress(InvalidRequirement):
                needed = read_requirement(text)
                if not TENSORFLOW_NAME.fullmatch(needed.name):
                    continue
                if not self.platform or applies(needed, self.platform, python_version()):
                    yield f"{needed.name}{needed.specifier}"

    def _chunks(self, name: str, member: zipfile.ZipInfo) -> Iterator[bytes]:
        try:
            with self._archive.open(member) as file:
                yield from iter(lambda: file.read(MEGABYTE), b"")
        except (*_DAMAGE, OSError) as error:
            raise UsageError(
                f"{self.path} is damaged: {name} cannot be read ({error}). Get it again."
            ) from error

    def _headers(self, file: str) -> Message:
        pattern = re.compile(rf"[^/]+\.dist-info/{file}")
        name = next(filter(pattern.fullmatch, self.files), "")
        return email.message_from_string(read_small_text(self.files, name))


@contextlib.contextmanager
def open_wheel(path: Path) -> Iterator[WheelFile]:
    try:
        archive = zipfile.ZipFile(path)
    except _DAMAGE as error:
        raise UsageError(
            f"{path} is not a whole wheel: it is cut short, or is no zip archive. Get it again."
        ) from error
    except OSError as error:
        raise UsageError(f"{path}: cannot be read: {error.strerror}.") from error
    with archive:
        if reason := _refusal(archive.infolist()):
            raise UsageError(f"{path} is refused: {reason}.")
        yield WheelFile(path, archive)


def leads_out(member: str) -> bool:
    return bool(re.search(r"^/|^.:|(^|/)\.\.(/|$)", member.replace("\\", "/")))


def _refusal(members: list[zipfile.ZipInfo]) -> str | None:
    """Stated sizes are enough, because zipfile stops reading a file at its stated size."""
    if sum(member.file_size for member in members) > MOST_BYTES:
        return f"it expands past the limit of {MOST_BYTES // GIGABYTE} GB"
    for member in members:
        name = member.filename
        if leads_out(name):
            return f"the path {name[:200]} leads out of the archive"
        if member.file_size > max(_SMALL, member.compress_size * MOST_EXPANSION):
            return f"{name[:200]} expands past the limit of {MOST_EXPANSION} times its packed size"
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            return f"{name[:200]} is not packed with deflate, so its expansion cannot be bounded"
    return None


def installed_files(site: Path) -> Files:
    found = {}
    for package in PACKAGES:
        for parent, folders, names in os.walk(site / package):
            folders[:] = set(folders) - {"include", "__pycache__"}
            within = Path(parent).relative_to(site).as_posix()
            for name in names:
                found[f"{within}/{name}"] = functools.partial(chunks_of, Path(parent, name))
    return found


def chunks_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(lambda: file.read(MEGABYTE), b"")


def read_whole(files: Files, name: str, megabytes: int) -> bytes:
    """Empty when the file is absent, or longer than that."""
    chunks = list(itertools.islice(files[name](), megabytes + 1)) if name in files else []
    return b"".join(chunks) if len(chunks) <= megabytes else b""


def read_small_text(files: Files, name: str) -> str:
    return read_whole(files, name, megabytes=1).decode("utf-8", "replace")
