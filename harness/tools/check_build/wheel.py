"""Open a wheel as an untrusted archive. Nothing is ever extracted from it."""

import contextlib
import email
import re
import zipfile
import zlib
from collections.abc import Iterator
from email.message import Message
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.tags import Tag, parse_tag
from packaging.utils import canonicalize_name

from harness.engine.config.axes import TENSORFLOW_NAME
from harness.engine.config.platforms import Platform
from harness.engine.environments import tags
from harness.errors import UsageError
from harness.files import GIGABYTE, MEGABYTE
from harness.tools.check_build.answer import Identity
from harness.tools.check_build.package import read_small_text

MOST_BYTES = 8 * GIGABYTE
MOST_EXPANSION = 100
"""For each file above `_SMALL`. TensorFlow's libraries expand about 6 times."""

_SMALL = 16 * MEGABYTE
_INSTALLED_AT_TOP = re.compile(r"^[^/]+\.data/(purelib|platlib)/")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError)
_MARKER_WORDS = {
    "linux": {"platform_system": "Linux", "sys_platform": "linux"},
    "macos": {"platform_system": "Darwin", "sys_platform": "darwin"},
    "windows": {"platform_system": "Windows", "sys_platform": "win32", "platform_machine": "AMD64"},
}


class WheelFile:
    def __init__(self, path: Path, archive: zipfile.ZipFile) -> None:
        self.path = path
        self._archive = archive
        self.names = {_INSTALLED_AT_TOP.sub("", each.filename): each for each in archive.infolist()}
        self.metadata = self._headers("METADATA")
        try:
            listed = self._headers("WHEEL").get_all("Tag", [])
            self.tags: frozenset[Tag] = frozenset().union(*map(parse_tag, listed))
        except ValueError:
            self.tags = frozenset()

    @property
    def platform(self) -> Platform | None:
        """By the wheel's own record. None for one that the harness never runs."""
        suited = [platform for platform in Platform if tags.is_for(self.tags, platform)]
        return suited[0] if len(suited) == 1 else None

    @property
    def identity(self) -> Identity:
        platforms = ", ".join(sorted({tag.platform for tag in self.tags}))
        return Identity(
            version=self.metadata.get("Version"),
            platform=self.platform or platforms or None,
            python=", ".join(sorted({tag.interpreter for tag in self.tags})) or None,
        )

    def chunks(self, name: str) -> Iterator[bytes]:
        try:
            with self._archive.open(self.names[name]) as file:
                while chunk := file.read(MEGABYTE):
                    yield chunk
        except (*_DAMAGE, OSError) as error:
            raise UsageError(
                f"{self.path} is damaged: {name} cannot be read ({error}). Get it again."
            ) from error

    def code_holders(self) -> list[str]:
        """The TensorFlow distributions that this one, if it is a stub, brings in."""
        if not TENSORFLOW_NAME.fullmatch(canonicalize_name(self.metadata.get("Name", ""))):
            return []
        holders = []
        for text in self.metadata.get_all("Requires-Dist", []):
            with contextlib.suppress(InvalidRequirement):
                needed = Requirement(text)
                name = canonicalize_name(needed.name)
                if TENSORFLOW_NAME.fullmatch(name) and self._applies(needed):
                    holders.append(f"{name}{needed.specifier}")
        return holders

    def _applies(self, requirement: Requirement) -> bool:
        if not requirement.marker or not (platform := self.platform):
            return True
        words = {"platform_machine": platform.machine} | _MARKER_WORDS[platform.system]
        return requirement.marker.evaluate(words)

    def _headers(self, file: str) -> Message:
        pattern = re.compile(rf"[^/]+\.dist-info/{file}")
        name = next(filter(pattern.fullmatch, self.names), "")
        return email.message_from_string(read_small_text(self, name))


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
