"""Fetch the sources of direct dependencies, and keep their wheels in the cache.

Each wheel has a folder that is named for its source's hash. Nothing that is fetched is run here.
"""

import email
import email.message
import os
import re
import shutil
import tarfile
import urllib.parse
import zipfile
from collections.abc import Callable
from pathlib import Path

from harness import interrupts, places
from harness.engine.config.column import DirectPackage
from harness.engine.config.sources import DirectRequirement
from harness.engine.environments import folders
from harness.engine.environments.index_settings import IndexSettings
from harness.engine.environments.lock import Package
from harness.errors import Fault


def find(sha256: str) -> Path | None:
    folder = places.cache() / "direct" / sha256
    return next(folder.glob("*.whl")) if folders.is_whole(folder) else None


def keep(sha256: str, write: Callable[[Path], object]) -> Path:
    """`write` puts the wheel into the folder that it is given, unless it is there already."""
    folder = places.cache() / "direct" / sha256

    def build(damaged: bool) -> None:
        folder.mkdir()
        write(folder)

    folders.ensure(folder, build)
    return next(folder.glob("*.whl"))


def wheel_of(package: Package | DirectPackage) -> Path:
    if wheel := find(package.sha256):
        return wheel
    raise Fault(
        f"{package.name} {package.version} comes from no index, and this machine has no wheel of "
        "the source that the lock names. Run it with the project as it was then."
    )


def metadata_of(wheel: Path) -> email.message.Message:
    try:
        with zipfile.ZipFile(wheel) as archive:
            (file,) = (
                name
                for name in archive.namelist()
                if name.endswith(".dist-info/METADATA") and name.count("/") == 1
            )
            return email.message_from_bytes(archive.read(file))
    except (zipfile.BadZipFile, ValueError):
        raise Fault(f"{wheel.name} is no wheel") from None


class NoAnswer(Fault):
    """The server cannot be asked, so what it gave last time is the best that is known."""


def commit_of(direct: DirectRequirement) -> str:
    """Where its branch or tag now points. A commit, whole or shortened, stands for itself."""
    wanted = direct.revision or "HEAD"
    if re.fullmatch(r"[0-9a-f]{40}", wanted):
        return wanted
    names = [f"refs/heads/{wanted}", f"refs/tags/{wanted}^{{}}", f"refs/tags/{wanted}", wanted]
    try:
        lines = _git(None, "ls-remote", "--", direct.location, *names).splitlines()
    except Fault as fault:
        raise NoAnswer(str(fault)) from None
    commits = {name: commit for commit, name in map(str.split, lines)}
    if found := next((commits[name] for name in names if name in commits), None):
        return found
    if re.fullmatch(r"[0-9a-fA-F]{4,40}", wanted):
        return wanted.lower()
    raise Fault(f"its repository has no branch or tag '{wanted}'")


def check_out(direct: DirectRequirement, commit: str, folder: Path) -> str:
    """Returns the whole of `commit`."""
    _git(None, "clone", "--filter=blob:none", "--no-checkout", "--", direct.location, str(folder))
    try:
        _git(folder, "checkout", "--detach", commit)
    except Fault:  # It is on no branch, as that of a pull request is.
        _git(folder, "fetch", "origin", commit)
        _git(folder, "checkout", "--detach", commit)
    _git(folder, "submodule", "update", "--init", "--recursive")
    return _git(folder, "rev-parse", "HEAD").strip()


def download(url: str, folder: Path, settings: IndexSettings) -> Path:
    from harness.engine.environments.connection import Unreachable, open_url  # Slow to load.

    name = urllib.parse.unquote(urllib.parse.urlsplit(url).path).replace("\\", "/").split("/")[-1]
    file = folder / (name.strip(".") or "archive")
    try:
        with open_url(url, settings) as response, file.open("wb") as opened:
            if not response.ok:
                raise Fault(f"it cannot be downloaded (HTTP {response.status_code})")
            shutil.copyfileobj(response.raw, opened)
    except Unreachable as error:
        raise NoAnswer(f"it cannot be downloaded ({error})") from None
    return file


def unpack(archive: Path, folder: Path) -> None:
    """As pip does: without a top folder that holds everything, and with nothing put outside."""
    from pip._internal.exceptions import InstallationError
    from pip._internal.utils.unpacking import unpack_file

    try:
        unpack_file(str(archive), str(folder))
    except (InstallationError, tarfile.TarError, zipfile.BadZipFile, EOFError):
        raise Fault(f"{archive.name} cannot be unpacked") from None


def _git(folder: Path | None, *arguments: str) -> str:
    if not shutil.which("git"):
        raise Fault("git is not installed")
    # In a git hook these name the user's own repository, which a checkout would then change.
    own = re.compile(r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY)")
    variables = {name: value for name, value in os.environ.items() if not own.fullmatch(name)}
    variables["GIT_TERMINAL_PROMPT"] = "0"
    done = interrupts.run(["git", *arguments], env=variables, cwd=folder)
    if done.returncode:
        reasons = re.findall(r"(?m)^(?:fatal|error): (.*)", done.stderr) or ["it failed"]
        raise Fault("git says: " + re.sub(r"\w+://[^\s']+", "its URL", reasons[0]))
    return done.stdout
