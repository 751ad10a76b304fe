"""Search a native library, as it streams past, for the classes that are compiled into it."""

import itertools
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from harness.tools.check_build.answer import SWITCH

REGISTRY = "FileSystemRegistryImpl"
CLIENTS = {"gs": "RetryingGcsFileSystem", "s3": "S3FileSystem", "hdfs": "HadoopFileSystem"}
GCS_BASE = "GcsFileSystem"

_CLASSES = (REGISTRY, GCS_BASE, *CLIENTS.values())
_STEM = b"FileSystem"  # Of every class above, so that one search passes over most of a file.
_OVERLAP = 128
_REVISION_END = re.compile(rb"-g[0-9a-f]{7,40}\0")
_REVISION = re.compile(rb"v\d+\.\d+\.\d+[-\w.]{0,40}-g[0-9a-f]+(?=\0\Z)")
_EXECUTABLE_SECTION = 0x20000000


class Format(StrEnum):
    ELF = "ELF"
    PE = "PE"
    MACH_O = "Mach-O"


_MAGIC = {
    b"\x7fELF": Format.ELF,
    b"MZ": Format.PE,
    b"\xcf\xfa\xed\xfe": Format.MACH_O,
    b"\xca\xfe\xba\xbe": Format.MACH_O,
}


@dataclass(frozen=True)
class Library:
    name: str
    format: Format | None
    words: frozenset[str]
    revision: str | None


def format_of(start: bytes) -> Format | None:
    return next((kind for magic, kind in _MAGIC.items() if start.startswith(magic)), None)


def scan(name: str, chunks: Iterator[bytes]) -> Library:
    first = next(chunks, b"")
    kind = format_of(first)
    code = _machine_code(first) if kind is Format.PE else range(0)
    words: set[str] = set()
    revision = None
    position, tail = 0, b""
    for chunk in itertools.chain([first], chunks):
        if position not in code or position + len(chunk) not in code:
            window = tail + chunk
            if _STEM in window:
                words.update(word for word in _CLASSES if word.encode() in window)
            if SWITCH not in words and SWITCH.encode() in window:
                words.add(SWITCH)
            revision = revision or _revision(window)
        position, tail = position + len(chunk), chunk[-_OVERLAP:]
    return Library(name, kind, frozenset(words if kind else ()), revision)


def _revision(window: bytes) -> str | None:
    for end in _REVISION_END.finditer(window):
        if found := _REVISION.search(window[max(0, end.end() - _OVERLAP) : end.end()]):
            return found[0].decode()
    return None


def _machine_code(start: bytes) -> range:
    """The first section of a DLL, if it is code: most of a gigabyte that holds no names."""
    try:
        (header,) = struct.unpack_from("<I", start, 0x3C)
        (optional,) = struct.unpack_from("<H", start, header + 20)
        size, offset, flags = struct.unpack_from("<16xII12xI", start, header + 24 + optional)
    except struct.error:
        return range(0)
    return range(offset, offset + size) if flags & _EXECUTABLE_SECTION else range(0)
