"""Ask uv for one resolution, and choose each package's file from it."""

import tempfile
import tomllib
import urllib.parse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from packaging.utils import parse_wheel_filename

from harness.engine.config.platforms import Platform
from harness.engine.environments import tags
from harness.engine.environments.lock import Lock, Package
from harness.engine.environments.pythons import host_python
from harness.engine.environments.uv import PLATFORMS, Uv
from harness.errors import Fault

WHEELS_ONLY = "--only-binary=:all:"


def lock_package(lock: Lock, name: str, version: str, uv: Uv) -> Package:
    """One version of one package for the lock's Python and platform, whatever it depends on."""
    platform = lock.request.platform
    flags = [WHEELS_ONLY] if lock.request.wheels_only else []
    found = compile_alone(f"{name}=={version}", lock.python, platform, uv, flags=flags)
    return best_file(found[0], lock.python, platform)


def compile_alone(
    pin: str,
    python: str,
    platform: Platform,
    uv: Uv,
    glibc: int = tags.GLIBC,
    flags: Sequence[str] = (),
) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory(prefix="tf-harness-") as folder:
        Path(folder, "in.txt").write_text(pin, "utf-8")
        return compile_folder(Path(folder), python, platform, ["--no-deps", *flags], uv, glibc)


def compile_folder(
    folder: Path, python: str, platform: Platform, flags: list[str], uv: Uv, glibc: int = tags.GLIBC
) -> list[dict[str, Any]]:
    ties = uv.write_ties((folder / "in.txt").read_text("utf-8").splitlines(), folder)
    command = [
        *("pip", "compile", "in.txt", *ties, "--output-file=pylock.toml", "--quiet"),
        f"--python={host_python(python)}",
        f"--python-version={python}",
        f"--python-platform={PLATFORMS[platform]}".replace(f"_2_{tags.GLIBC}", f"_2_{glibc}"),
    ]
    uv.run(command + flags, folder)
    return list(tomllib.loads((folder / "pylock.toml").read_text("utf-8"))["packages"])


def best_file(
    entry: dict[str, Any], python: str, platform: Platform, glibc: int = tags.GLIBC
) -> Package:
    """The one file that will be installed: the best wheel, or else the source archive."""
    ranking = tags.ranking(platform, python, glibc)
    ranked = [
        (ranking[tag], wheel)
        for wheel in entry.get("wheels", [])
        for tag in parse_wheel_filename(_file_name(wheel))[3] & ranking.keys()
    ]
    best = min(ranked, key=lambda pair: pair[0])[1] if ranked else entry.get("sdist")
    if best is None:
        raise Fault(f"{entry['name']} {entry.get('version')} has no file for {platform}")
    if not (sha256 := best.get("hashes", {}).get("sha256")):
        raise Fault(
            f"The package index gives no SHA-256 for {_file_name(best)}, so it cannot be locked."
        )
    return Package(
        name=entry["name"], version=entry["version"], file=_file_name(best), sha256=sha256
    )


def _file_name(file: dict[str, Any]) -> str:
    location = urllib.parse.urlsplit(file.get("url") or file["path"]).path
    return str(file.get("name") or urllib.parse.unquote(location.rpartition("/")[2]))
