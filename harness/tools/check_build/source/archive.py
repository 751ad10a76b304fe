"""Unpack a source archive as an untrusted one, and find the tree in it."""

import contextlib
import lzma
import os
import re
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from harness import interrupts
from harness.errors import UsageError
from harness.files import GIGABYTE, MEGABYTE
from harness.tools.check_build.contents import leads_out
from harness.tools.check_build.source.tree import TOP_FILES, is_source_tree

MOST_BYTES = 4 * GIGABYTE
MOST_FILES = 200_000
"""TensorFlow has about 35,000, of 0.4 GB in all."""

_TAR = re.compile(r"\.(tar(\.(gz|xz|bz2))?|tgz|txz)$", re.IGNORECASE)
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError)
_LONGEST_LINK = 4096
_Members = Iterator[tuple[tarfile.TarInfo, IO[bytes] | None]]


def is_source_archive(path: Path) -> bool:
    """A zip file may also be a wheel under another name."""
    if path.suffix.lower() != ".zip":
        return bool(_TAR.search(path.name))
    with contextlib.suppress(*_DAMAGE, OSError, ValueError), zipfile.ZipFile(path) as archive:
        parts = [PurePosixPath(name).parts for name in archive.namelist()]
        if not any(each and each[0].endswith(".dist-info") for each in parts):
            return any(0 < len(each) <= 2 and each[-1] in TOP_FILES for each in parts)
    return False


def unpack_tree(archive: Path, folder: Path) -> Path:
    """The tree is the archive itself, or one of its top folders."""
    try:
        _unpack(archive, folder.resolve())
    except (*_DAMAGE, RuntimeError, ValueError) as error:
        raise UsageError(f"{archive} is cut short or damaged. Get it again.") from error
    except OSError as error:
        raise UsageError(f"{archive} cannot be unpacked: {error.strerror or error}.") from error
    trees = [each for each in (folder, *folder.iterdir()) if is_source_tree(each)]
    if len(trees) != 1:
        raise UsageError(
            f"{archive} holds {len(trees) or 'no'} TensorFlow source trees (a tensorflow/ beside "
            "a WORKSPACE or .bazelrc), and should hold one."
        )
    return trees[0]


def _unpack(archive: Path, folder: Path) -> None:
    """Links are made last, so that no file is written through one."""
    links = []
    size = 0
    members = _zip_members if archive.suffix.lower() == ".zip" else _tar_members
    for count, (member, content) in enumerate(members(archive), 1):
        interrupts.check()
        size += member.size
        if size > MOST_BYTES or count > MOST_FILES:
            limits = f"{MOST_BYTES // GIGABYTE} GB or {MOST_FILES:,} files"
            raise UsageError(f"{archive} is refused: it expands past the limit of {limits}.")
        if leads_out(member.name):
            raise _refusal(archive, member.name)
        path = folder / member.name
        if content:
            path.parent.mkdir(parents=True, exist_ok=True)
            with content, path.open("wb") as file:
                shutil.copyfileobj(content, file, MEGABYTE)
            if member.mode & stat.S_IXUSR:
                path.chmod(0o755)
        elif member.isdir():
            path.mkdir(parents=True, exist_ok=True)
        elif not (member.issym() or member.islnk()):
            raise _refusal(archive, member.name, "is not a plain file")
        elif not path.name.startswith("bazel-"):  # Bazel leaves such links in a tree that it built.
            links.append(member)
    for member in links:
        path = folder / member.name
        if not path.parent.resolve().is_relative_to(folder):
            raise _refusal(archive, member.name)
        path.parent.mkdir(parents=True, exist_ok=True)
        to_top = "../" * (len(PurePosixPath(member.name).parts) - 1) if member.islnk() else ""
        path.symlink_to(to_top + member.linkname)
    for member in links:
        if not Path(os.path.realpath(folder / member.name)).is_relative_to(folder):
            raise _refusal(archive, member.name)


def _refusal(archive: Path, name: str, why: str = "leads out of the archive") -> UsageError:
    return UsageError(f"{archive} is refused: {name[:200]} {why}.")


def _tar_members(path: Path) -> _Members:
    with tarfile.open(path) as archive:
        for member in archive:
            yield member, archive.extractfile(member) if member.isfile() else None
        # tarfile takes a cut between two members, or a damaged header, for the archive's end.
        archive.fileobj.seek(archive.offset)
        if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise EOFError
        archive.fileobj.read(MEGABYTE)  # Past the padding lies the compression's checksum.


def _zip_members(path: Path) -> _Members:
    """Each is described as tar would describe it."""
    with zipfile.ZipFile(path) as archive:
        for each in archive.infolist():
            if each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise _refusal(path, each.filename, "is not deflated")
            member = tarfile.TarInfo(each.filename)
            member.size, member.mode = each.file_size, each.external_attr >> 16
            if stat.S_ISLNK(member.mode):
                member.type = tarfile.SYMTYPE
                with archive.open(each) as link:
                    member.linkname = os.fsdecode(link.read(_LONGEST_LINK))
            elif each.is_dir():
                member.type = tarfile.DIRTYPE
            yield member, archive.open(each) if member.isfile() else None
