"""Load other tools' TOML and JSON files, as models of the keys that we read."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from harness.engine.config.sources import git_url, is_url, path_url, with_fragment
from harness.errors import UsageError
from harness.files import MEGABYTE, read_text

M = TypeVar("M", bound=BaseModel)

LOCK_FILES = ("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock", "pylock.toml")
PYLOCK = re.compile(r"pylock(\.[^.]+)?\.toml")
_LIMIT = 32 * MEGABYTE  # A lock file lists every wheel of every package.


class DeclaredTable(BaseModel):
    """Part of another tool's file, so keys that we do not know are passed over."""

    model_config = ConfigDict(
        frozen=True, defer_build=True, alias_generator=lambda name: name.replace("_", "-")
    )


def load(file: Path, model: type[M], *, as_json: bool = False) -> M:
    try:
        data = (json.loads if as_json else tomllib.loads)(read_text(file, _LIMIT))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file}: not valid {'JSON' if as_json else 'TOML'}: {error}.") from error
    return validated(data, file, model)


def validated(data: Any, file: Path, model: type[M]) -> M:
    try:
        return model.model_validate(data)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        where = filter(None, (str(file), ".".join(map(str, first["loc"]))))
        raise UsageError(f"{': '.join(where)}: {first['msg']}.") from invalid


def load_if_there(file: Path, model: type[M]) -> M:
    return load(file, model) if file.is_file() else model()


class Place(DeclaredTable):
    """uv, Poetry, PDM and Pipenv write it alike."""

    git: str = ""
    hg: str = ""
    svn: str = ""
    bzr: str = ""
    rev: str = ""
    tag: str = ""
    branch: str = ""
    ref: str = ""
    url: str = ""
    file: str = ""
    path: str = ""
    subdirectory: str = ""
    editable: bool = False
    develop: bool = False

    def as_url(self, folder: Path) -> str:
        """Empty if it names none."""
        other = next((name for name in ("hg", "svn", "bzr") if getattr(self, name)), None)
        if self.git:
            url = git_url(self.git, self.rev or self.tag or self.branch or self.ref, folder)
        elif other:
            url = f"{other}+{getattr(self, other).removeprefix(f'{other}+')}"
        elif place := self.url or self.file or self.path:
            url = place.replace(" ", "%20") if is_url(place) else path_url(place, folder)
        else:
            return ""
        editable = self.editable or self.develop
        return with_fragment(url, subdirectory=self.subdirectory, editable=editable)


class BuildSystem(DeclaredTable):
    requires: tuple[str, ...] = ("setuptools", "wheel")
    build_backend: str = "setuptools.build_meta:__legacy__"
    backend_path: tuple[str, ...] = ()


class ProjectTable(DeclaredTable):
    name: str = ""
    dependencies: tuple[str, ...] | None = None
    optional_dependencies: dict[str, tuple[str, ...]] = {}
    requires_python: str | None = None
    dynamic: tuple[str, ...] = ()


class UvSource(Place):
    index: str = ""
    workspace: bool = False
    marker: str = ""
    extra: str = ""
    group: str = ""


class UvIndex(DeclaredTable):
    url: str
    name: str = ""
    explicit: bool = False
    default: bool = False
    format: str = "simple"


class UvIndexes(DeclaredTable):
    index: tuple[UvIndex, ...] = ()
    index_url: str = ""
    extra_index_url: tuple[str, ...] = ()
    find_links: tuple[str, ...] = ()
    no_index: bool = False


class UvWorkspace(DeclaredTable):
    members: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()


class UvTable(UvIndexes):
    """Also the whole of a uv.toml."""

    pip: UvIndexes = UvIndexes()
    allow_insecure_host: tuple[str, ...] = ()
    dev_dependencies: tuple[str, ...] = ()
    constraint_dependencies: tuple[str, ...] = ()
    override_dependencies: tuple[str | dict[str, Any], ...] = ()
    exclude_dependencies: tuple[str | dict[str, Any], ...] = ()
    package: bool = True
    sources: dict[str, UvSource | tuple[UvSource, ...]] = {}
    workspace: UvWorkspace | None = None


class _Tools(DeclaredTable):
    poetry: dict[str, Any] | None = None
    pdm: dict[str, Any] = {}
    uv: UvTable = UvTable()


class Pyproject(DeclaredTable):
    build_system: BuildSystem | None = None
    project: ProjectTable | None = None
    dependency_groups: dict[str, tuple[str | dict[str, str], ...]] = {}
    tool: _Tools = _Tools()

    @property
    def says_it_all(self) -> bool:
        """Whether the dependencies can be had without asking the build backend."""
        if self.tool.poetry and self.tool.poetry.keys() & {"dependencies", "group"}:
            return True
        is_dynamic = {"dependencies", "optional-dependencies"}.intersection
        return self.project is not None and not is_dynamic(self.project.dynamic)


def pyproject_in(folder: Path) -> Pyproject:
    return load_if_there(folder / "pyproject.toml", Pyproject)


class LockedPackage(Place):
    """As uv, Poetry or PDM locks it."""

    name: str
    version: str = ""
    source: dict[str, Any] = {}
    revision: str = ""
    resolution_markers: tuple[str, ...] = ()
    markers: Any = None
    dependencies: dict[str, Any] | tuple[Any, ...] = ()
    optional_dependencies: dict[str, tuple[Any, ...]] = {}
    sdist: dict[str, Any] = {}
    wheels: tuple[dict[str, Any], ...] = ()
    files: tuple[dict[str, Any], ...] = ()


class TomlLock(DeclaredTable):
    package: tuple[LockedPackage, ...] = ()
