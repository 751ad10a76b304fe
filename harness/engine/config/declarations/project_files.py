"""Find the files in which a project declares its dependencies, and read them in order of rank."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from harness.engine.config.declarations import tables
from harness.engine.config.declarations.environment_lists import read_conda, read_pasted
from harness.engine.config.declarations.packages import FOR_DEVELOPMENT, FOR_TESTS, DeclaredPackage
from harness.engine.config.declarations.pipenv import read_pipfile
from harness.engine.config.declarations.pyproject import read_pyproject, workspace_root
from harness.engine.config.declarations.requirements_txt import ListReader
from harness.engine.config.declarations.tables import BuildSystem, Pyproject, pyproject_in
from harness.engine.config.markers import applies
from harness.engine.config.matrix import Project
from harness.engine.config.platforms import Platform
from harness.engine.config.requirements import Requirements, Standing
from harness.engine.config.sources import Origin
from harness.errors import UsageError
from harness.files import read_text

_MAIN_LISTS = ("requirements.txt", "requirements/base.txt", "requirements/requirements.txt")
_CONDA_FILES = ("environment.yml", "environment.yaml")
_A_LIST = re.compile(r"(?i).*requirements.*\.(txt|in|pip)|(conda|env).*(?<!conda-forge)\.ya?ml")
_NEVER_IMPORTED = re.compile(
    r"black|ruff|flake8.*|isort|yapf|autopep8|pycodestyle|pydocstyle|pyflakes|pylint|bandit|mypy"
    r"|pyright|pytype|types-.*|.*-stubs|pre-commit|tox(-.*)?|nox|taskipy|twine|bump.*version"
    r"|codecov|coveralls|.*sphinx.*|mkdocs.*|pandoc|jupyter|jupyterlab|notebook"
)
"""Tools that check, document or publish a project. They are large, and their old pins block."""

_PYTHON_OF_MARKERS = "3.11.0"


def read_requirements(
    files: Sequence[Path],
    *,
    project: Path | None = None,
    is_projects: bool = False,
    wheels_only: bool = False,
) -> Requirements:
    """Exactly these files, each by its name's kind. Paths start from `project`, or from here."""
    project = project.resolve() if project else None
    found = Requirements(project=project, is_projects=is_projects, wheels_only=wheels_only)
    for file in files:
        if file.name in ("setup.py", "setup.cfg"):
            raise UsageError(f"{file} is read by building it. Use --project, and name no file.")
        data = pyproject_in(file.parent) if file.name == "pyproject.toml" else Pyproject()
        if data.project and "dependencies" in data.project.dynamic and not data.says_it_all:
            raise UsageError(
                f"{file} leaves its dependencies to its build. Use --project, and name no file."
            )
        _read(file, found, alone=True)
    if found.names_itself and all(file.name != "pyproject.toml" for file in files):
        found.left_out.append("what the project's own package needs, since its files were named")
    _follow_folders(found)
    return found


def read_project(folder: Path, metadata: str | None, used: Iterable[str] = ()) -> Requirements:
    """`metadata` is what the build backend said, and `used` the words of the project's commands."""
    found = Requirements(project=folder.resolve(), is_projects=True)
    for file in _first(folder, _MAIN_LISTS):
        _read(file, found)
    found.settle()
    package = _package_in(folder, metadata, found)
    package.add_to(found)
    for file in (*_first(folder, ["Pipfile"]), *_first(folder, _CONDA_FILES)):
        found.settle()
        _read(file, found)
    for file in _lists_for_tests(folder):
        found.settle()
        with found.as_its_own_command():
            ListReader(found, folder, Standing.OPTIONAL).read(file)
        found.sources.append(file.relative_to(folder).as_posix())
    package.add_later_extras_to(found)
    _follow_folders(found)
    own_lock = _first(folder, tables.LOCK_FILES)
    for file in own_lock or _first(workspace_root(folder.resolve()), ["uv.lock"]):
        found.settle()
        _read(file, found, alone=not found.sources)
    _leave_out_tools(found, set(used))
    _name_other_lists(folder, found)
    return found


def build_system_of(folder: Path) -> BuildSystem | None:
    """How the project is built, if it is a package."""
    data = pyproject_in(folder)
    if not data.tool.uv.package or (data.tool.poetry or {}).get("package-mode") is False:
        return None
    if data.build_system:
        return data.build_system
    if data.tool.poetry and not (folder / "setup.py").is_file():
        poetrys = {"requires": ["poetry-core"], "build-backend": "poetry.core.masonry.api"}
        return BuildSystem.model_validate(poetrys)
    return BuildSystem() if data.project or _setuptools_file(folder) else None


def _setuptools_file(folder: Path) -> str | None:
    """Some projects have a script of their own by that name, or only a linter's settings."""
    signs = {"setup.py": r"\b(setuptools|distutils|skbuild)\b", "setup.cfg": r"(?m)^\[options\b"}
    there = (name for name in signs if (folder / name).is_file())
    return next((name for name in there if re.search(signs[name], read_text(folder / name))), None)


def _package_in(folder: Path, metadata: str | None, found: Requirements) -> DeclaredPackage:
    package, data = read_pyproject(folder / "pyproject.toml"), pyproject_in(folder)
    if not data.says_it_all and build_system_of(folder):
        source = package.source if data.project else _setuptools_file(folder) or package.source
        if metadata is None:
            found.unread = source
        else:
            package.source = source
            package.take_metadata(metadata)
    return package


def _read(file: Path, found: Requirements, *, alone: bool = False) -> None:
    """`alone` is for a file that was named, or a lock file with nothing beside it."""
    if file.name == "Pipfile":
        read_pipfile(file).add_to(found)
        return
    if file.name in tables.LOCK_FILES or tables.PYLOCK.fullmatch(file.name):
        from harness.engine.config.declarations import lockfiles  # Slow to load.

        lockfiles.read_lock(file, found, Standing.REQUIRED if alone else Standing.LOCKED)
    elif file.suffix.lower() == ".toml":
        read_text(file)  # It must exist.
        package = read_pyproject(file)
        if file.name != "pyproject.toml" and not (package.name or package.groups):
            raise UsageError(f"{file} is neither a pyproject.toml nor a pylock.toml.")
        package.add_to(found)
        return
    elif file.suffix.lower() in (".yml", ".yaml"):
        read_conda(file, read_text(file), found)
    elif alone:
        read_pasted(file, found)
    else:
        ListReader(found, found.project or file.parent).read(file)
    found.sources.append(file.name)


def _follow_folders(found: Requirements) -> None:
    """A dependency in a folder may have sources of its own, as a workspace's members do."""
    seen, unbuilt = set(), []
    for direct in found.direct:  # It grows on the way.
        folder = Path(direct.location, direct.subdirectory)
        if direct.origin is Origin.FOLDER and (folder, direct.extras) not in seen:
            seen.add((folder, direct.extras))
            found.settle()
            is_built = pyproject_in(folder).tool.uv.package
            package = read_pyproject(folder / "pyproject.toml")
            package.source = f"{folder.name}/{package.source}"
            package.add_sources_to(found, direct.extras, is_built=is_built)
            unbuilt += [] if is_built else [direct.location]
    found.direct = [each for each in found.direct if each.location not in unbuilt]


def _first(folder: Path, names: Sequence[str]) -> list[Path]:
    """A list in any case of letters, since the project may have been made where that is all one."""
    for name in names:
        wanted = folder / name
        beside = sorted(os.listdir(wanted.parent)) if wanted.parent.is_dir() else []
        alike = [wanted.parent / each for each in beside if each.lower() == wanted.name]
        alike = alike if wanted.suffix == ".txt" else []
        if files := [each for each in (wanted, *alike) if each.is_file()]:
            return files[:1]
    return []


def _lists_for_tests(folder: Path) -> list[Path]:
    """Such as requirements-test.txt, tests/requirements.txt and requirements/dev.txt."""
    purposes = {}
    for file in sorted((*folder.glob("*.[tT][xX][tT]"), *folder.glob("*/*.[tT][xX][tT]"))):
        name = file.relative_to(folder).as_posix().lower().removesuffix(".txt")
        words = set(re.split(r"[-_./]", name))
        if {"requirements"} < words and file.is_file():
            purposes[file] = words - {"requirements"}
    for kind in (FOR_TESTS, FOR_DEVELOPMENT):
        if files := [file for file, words in purposes.items() if all(map(kind.fullmatch, words))]:
            return files
    return []


def _name_other_lists(folder: Path, found: Requirements) -> None:
    """Such as requirements-gpu.txt. Only the user knows whether their command needs one."""
    files = sorted((*folder.glob("*.*"), *folder.glob("requirements/*")))
    names = {file.relative_to(folder).as_posix(): file for file in files}
    if others := [
        name
        for name, file in names.items()
        if _A_LIST.fullmatch(name)
        and name not in found.sources
        and file.resolve() not in found.files
        and file.with_suffix(".txt").resolve() not in found.files  # What it was compiled to.
    ]:
        found.left_out.append(f"what is not read unless -r names it: {', '.join(others)}")


def _leave_out_tools(found: Requirements, used: set[str]) -> None:
    names = {line: Requirement(line).name for line in found.optional}
    tools = {name for name in names.values() if _NEVER_IMPORTED.fullmatch(name)} - used
    found.optional = [line for line in found.optional if names[line] not in tools]
    if tools:
        found.left_out.append(f"{', '.join(sorted(tools))}, which tests do not need")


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
