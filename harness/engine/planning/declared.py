"""What a request's requirements are, and which release they declare."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from harness.engine.config.declarations.finding import read_project, read_requirements
from harness.engine.config.markers import applies
from harness.engine.config.platforms import Platform
from harness.engine.config.project import Project
from harness.engine.config.requirements import Requirements
from harness.errors import UsageError

_PYTHON_OF_MARKERS = "3.11.0"


def requirements_of(
    project: Project | None,
    given: Sequence[Path],
    needed: Iterable[str],
    locks: Path,
    metadata: str | None = None,
    *,
    wheels_only: bool = False,
) -> Requirements:
    """From the files that were named, or else from the project's own. `needed` are added."""
    if given or project is None:
        folder = project.path if project else None
        return _with(read_requirements(given, project=folder, wheels_only=wheels_only), needed)
    if project.requirements:
        named = read_requirements(project.requirements, project=project.path, is_projects=True)
        return _with(named, needed)
    words = (word for command in project.commands.values() for word in command.run)
    found = _with(read_project(project.path, metadata, words), needed)
    if _is_locked(found, locks) or not (narrow := _as_first_locked(project.path, needed, locks)):
        return found
    if narrow.for_recipes() != found.for_recipes():
        narrow.left_out.append(
            f"all else that the project declares, since the locks in {locks} were made without "
            "it. Remove them and run `tf-harness lock` to take it in"
        )
    return narrow


def declared_range(requirements: Requirements, platform: Platform) -> SpecifierSet:
    """The releases that the lines for this platform allow."""
    lines = requirements.tensorflow
    own = [each for each in lines if applies(each, platform, _PYTHON_OF_MARKERS)] or lines[:1]
    return SpecifierSet(",".join(str(each.specifier) for each in own))


def _with(found: Requirements, needed: Iterable[str]) -> Requirements:
    named = {Requirement(each).name for each in found.requirements}
    found.requirements += sorted(set(needed) - named)
    return found


def _as_first_locked(folder: Path, needed: Iterable[str], locks: Path) -> Requirements | None:
    """Version 0.1 read one file. Locks that were committed from that reading stay in force."""
    usual = [folder / name for name in ("requirements.txt", "pyproject.toml")]
    try:
        first = [file for file in usual if file.is_file()][:1]
        found = read_requirements(first, project=folder, is_projects=True)
    except UsageError:
        return None
    with_tests = [*found.requirements, *found.optional]
    for lines in (with_tests, list(found.requirements)):  # It knew no `dev` group.
        found.requirements, found.optional, found.python = lines, [], None
        if _is_locked(_with(found, needed), locks):
            return found
    return None


def _is_locked(found: Requirements, locks: Path) -> bool:
    own = found.for_recipes()
    return own is not None and any(locks.glob(f"*-req-{own.digest}*.json"))
