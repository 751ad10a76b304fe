"""The release from which an upgrade starts, where none is named."""

import contextlib
import datetime
import subprocess
from collections.abc import Iterator
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from harness.engine.config.requirements import exact_version
from harness.engine.environments.index import Index
from harness.tools.upgrade.timeline import KERAS_3


def likely_starts(
    declared: SpecifierSet, allowed: list[Version], target: Version, folder: Path, index: Index
) -> dict[Version, str]:
    """Best first, each with the reason. `allowed` are the published releases in that range.

    The target itself comes only as a last resort, since all that fails on a start is set aside.
    """
    if exact_version(declared):
        return {allowed[-1]: "which the project declares"}
    patches = sorted({each.release[:2]: each for each in allowed if each < target}.values())
    starts: dict[Version, str] = {}
    for version, reason in _guesses(declared, patches, target, folder, index) if patches else ():
        starts.setdefault(version, reason)
    return starts or {allowed[0]: "the oldest that the project allows"}


def _guesses(
    declared: SpecifierSet, patches: list[Version], target: Version, folder: Path, index: Index
) -> Iterator[tuple[Version, str]]:
    if not declared.contains(target, prereleases=True):
        yield patches[-1], f"the newest that tensorflow{declared} allows"
    elif any(each.operator in (">=", ">", "~=", "==") for each in declared):
        yield patches[0], f"of the oldest minor that tensorflow{declared} allows"
    if day := _last_commit(folder):
        wheels = (each for each in index.wheels("tensorflow") if not each.version.is_prerelease)
        out = {each.version.release[:2] for each in wheels if each.uploaded and each.uploaded < day}
        if known := [each for each in patches if each.release[:2] in out]:
            is_of_its_day = known[-1].release[:2] == max(out)
            if is_of_its_day:
                yield known[-1], f"whose minor was the newest at the last commit, on {day:%Y-%m-%d}"
    if with_keras_2 := [each for each in patches if each < KERAS_3]:
        yield with_keras_2[-1], "the last with Keras 2"
    elif not declared:
        yield patches[0], "the oldest there is"


def _last_commit(folder: Path) -> datetime.datetime | None:
    command = ["git", "log", "-1", "--no-show-signature", "--format=%cI", "--", "."]
    with contextlib.suppress(OSError, ValueError):
        said = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout
        return datetime.datetime.fromisoformat(said.strip())
    return None
