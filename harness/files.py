"""Read text as people save it, and write or remove files without leaving half of one."""

import hashlib
import logging
import os
import shutil
import stat
import uuid
from pathlib import Path
from typing import NamedTuple

from harness.errors import UsageError

MEGABYTE = 1024 * 1024
GIGABYTE = 1024 * MEGABYTE

_UNKNOWN = "latin-1"
"""It takes any bytes, so neither a guess nor a charset that the text declares gets a turn."""


class Decoded(NamedTuple):
    text: str
    """Without a byte order mark."""
    encoding: str


def decode(data: bytes) -> Decoded:
    """By its byte order mark, as UTF-8, or as Windows-1252."""
    if data.isascii():  # The same in each, and the import takes as long as a whole command.
        return Decoded(data.decode(), "utf-8")
    from bs4 import UnicodeDammit

    logging.getLogger("bs4.dammit").disabled = True  # It warns of a mark with no text after it.
    found = UnicodeDammit(data, user_encodings=["utf-8", "cp1252", _UNKNOWN])
    return Decoded(found.unicode_markup or "", str(found.original_encoding))


def read_text(path: Path, limit: int = MEGABYTE) -> str:
    return text_of(read_bytes(path, limit), str(path))


def text_of(data: bytes, name: str) -> str:
    """With Unix line ends, whichever editor or shell wrote it."""
    text, encoding = decode(data)
    if "\0" in text:
        raise UsageError(
            f"{name} is not text, or is UTF-16 with no byte order mark. Save it as UTF-8."
        )
    if encoding == _UNKNOWN:
        raise UsageError(f"{name} is not in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_bytes(path: Path, limit: int = MEGABYTE) -> bytes:
    data = bytearray()
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size  # A pipe has none, and is counted as it is read.
            while max(size, len(data)) <= limit and (chunk := file.read1(MEGABYTE)):
                data += chunk
    except OSError as error:
        raise UsageError(f"{path}: cannot be read: {error.strerror}.") from error
    if max(size, len(data)) > limit:
        raise UsageError(f"{path}: larger than the limit of {limit // MEGABYTE} MB.")
    return bytes(data)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode("utf-8", "backslashreplace"))


def write_bytes(path: Path, data: bytes) -> None:
    """Replace the file in one step, so that a reader sees the old content or the new."""
    if path.exists() and not path.is_file():  # /dev/stdout or a pipe is written, not replaced.
        path.write_bytes(data)
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}")
    try:
        draft.write_bytes(data)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def unlimited(path: Path) -> Path:
    """The form in which Windows takes paths past 259 characters, as TensorFlow's headers need."""
    if os.name != "nt" or str(path).startswith("\\\\?\\"):
        return path
    whole = os.path.abspath(path)
    return Path(f"\\\\?\\UNC{whole[1:]}" if whole.startswith("\\\\") else f"\\\\?\\{whole}")


def remove_tree(folder: Path) -> None:
    """Remove a folder, including the parts of it that a case has made read-only."""
    folder = unlimited(folder)
    shutil.rmtree(folder, ignore_errors=True)
    if not folder.exists():
        return
    for parent, folders, names in os.walk(folder):
        # On Windows a file's own mode protects it; elsewhere only its folder's does.
        for name in folders + names if os.name == "nt" else folders:
            if not (path := Path(parent, name)).is_symlink():
                path.chmod(stat.S_IRWXU)
    shutil.rmtree(folder)


def says_disk_is_full(message: str) -> bool:
    """For another program's error, in the words of POSIX or of Windows."""
    return "No space left on device" in message or "not enough space on the disk" in message


def writable(path: Path) -> Path:
    """Find out before the work, not after it, that its result has nowhere to go."""
    if path.is_dir():
        raise UsageError(f"{path} is a folder. Name a file to write.")
    existing = next(place for place in (path, *path.absolute().parents) if os.path.exists(place))
    if (existing != path and not existing.is_dir()) or not os.access(existing, os.W_OK):
        raise UsageError(f"{path} cannot be written.")
    return path
