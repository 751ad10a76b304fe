"""Read pyproject.toml: the standard tables and uv's, joined with Poetry's and PDM's."""

import glob
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from packaging.dependency_groups import DependencyGroupResolver
from packaging.utils import canonicalize_name

from harness.engine.config.declarations.indexes import Tie, host_of, index_url, public_index
from harness.engine.config.declarations.packages import (
    FOR_DEVELOPMENT,
    FOR_TESTS,
    DeclaredPackage,
    Source,
)
from harness.engine.config.declarations.pdm import pdm_groups, with_pdm
from harness.engine.config.declarations.poetry import poetry_groups, with_poetry
from harness.engine.config.declarations.tables import (
    ProjectTable,
    Pyproject,
    UvIndex,
    UvSource,
    UvTable,
    load,
    pyproject_in,
)
from harness.engine.config.markers import NEVER, checked_marker
from harness.engine.config.requirements import parse_line
from harness.engine.config.sources import NamedIndex, path_url, standard_line, with_fragment
from harness.errors import UsageError
from harness.logs import one_line

_Groups = Mapping[str, Sequence[str | dict[str, str]]]


def read_pyproject(file: Path) -> DeclaredPackage:
    """A folder without the file may still have a uv.toml."""
    data = load(file, Pyproject) if file.is_file() else Pyproject()
    own, tool, folder = data.project or ProjectTable(), data.tool, file.parent.absolute()
    groups = (
        data.dependency_groups,
        {"dev": tool.uv.dev_dependencies} if tool.uv.dev_dependencies else {},
        pdm_groups(tool.pdm, file),
        poetry_groups(tool.poetry or {}, file),
    )
    package = DeclaredPackage(
        file.name,
        own.name,
        [_standard(line, folder) for line in own.dependencies or ()],
        {
            name: [_standard(line, folder) for line in lines]
            for name, lines in own.optional_dependencies.items()
        },
        _resolved(groups, file),
        own.requires_python,
        folder,
    )
    layers = [_with_uv(package, data), with_pdm(package, tool.pdm, file)]
    package = with_poetry(package, tool.poetry, file) if tool.poetry else package
    for layer in layers:
        package = replace(
            package,
            dependencies=package.dependencies or layer.dependencies,
            sources=[*package.sources, *layer.sources],
            indexes=[*package.indexes, *layer.indexes],
            are_equals=package.are_equals or layer.are_equals,
            ties=[*package.ties, *layer.ties],
            trusted_hosts=[*package.trusted_hosts, *layer.trusted_hosts],
            no_index=package.no_index or layer.no_index,
            constraints=[*package.constraints, *layer.constraints],
            overrides=[*package.overrides, *layer.overrides],
            left_out=[*package.left_out, *layer.left_out],
        )
    return replace(package, overrides=[_standard(line, folder) for line in package.overrides])


def _standard(line: str, folder: Path) -> str:
    """PDM takes pip's forms too, and it and Hatch have a word for the project's folder."""
    for root in ("file:///${PROJECT_ROOT}", "{root:uri}"):
        line = line.replace(root, folder.as_uri())
    plain = line.removeprefix("-e").strip() if line.startswith("-e ") else line
    return standard_line(plain, folder, editable=plain != line)


def _resolved(tables: Iterable[_Groups], file: Path) -> dict[str, list[str]]:
    """Each group with those that it includes. A fault in one that no test needs stops nothing."""
    merged: dict[str, list[str | dict[str, str]]] = {}
    for name, items in (each for table in tables for each in table.items()):
        merged.setdefault(canonicalize_name(name), []).extend(
            _standard(item, file.parent) if isinstance(item, str) else item for item in items
        )
    resolver, groups = DependencyGroupResolver(merged), {}
    for name in merged:
        try:
            groups[name] = list(map(str, resolver.resolve(name)))
        except ExceptionGroup as faults:
            if FOR_TESTS.fullmatch(name) or FOR_DEVELOPMENT.fullmatch(name):
                for line in (it for each in merged.values() for it in each if isinstance(it, str)):
                    parse_line(line, str(file))  # Its message shows no URL.
                raise UsageError(f"{file}: {one_line(str(faults.exceptions[0]))}.") from None
    return groups


def _with_uv(package: DeclaredPackage, data: Pyproject) -> DeclaredPackage:
    folder = package.folder.resolve()
    root = folder if data.tool.uv.workspace else workspace_root(folder)
    tables = [(folder, data.tool.uv)]
    if root != folder:
        tables.append((root, pyproject_in(root).tool.uv))
    members = _members(root, tables[-1][1])
    if (root / "uv.toml").is_file():
        tables.insert(0, (root, load(root / "uv.toml", UvTable)))
    sources, ties = [], []
    for name, entry, start in _entries(tables):
        only_in = canonicalize_name(entry.extra or entry.group)
        marker = checked_marker(entry.marker, package.source)
        if entry.index:
            ties.append(Tie(name, entry.index, marker, only_in))
        elif entry.workspace and name not in members:
            raise UsageError(f"{package.source}: {name} is not a member of the workspace.")
        elif entry.workspace:
            sources.append(Source(name, members[name], marker, only_in))
        elif url := entry.as_url(start):
            sources.append(Source(name, url, marker, only_in))
    settings = [uv for start, uv in tables if start == root]
    overrides = [each for uv in settings for each in uv.override_dependencies]
    excluded = [each for uv in settings for each in uv.exclude_dependencies]
    has_tables = any(isinstance(each, dict) for each in (*overrides, *excluded))
    indexes = _ranked(tables)
    stands_for_all = data.tool.uv.workspace and data.project is None
    return replace(
        package,
        dependencies=[f"{it} @ {url}" for it, url in members.items()] if stands_for_all else (),
        left_out=["uv's overrides and exclusions that are written as tables"] if has_tables else (),
        sources=sources,
        ties=ties,
        indexes=indexes,
        trusted_hosts=[host_of(each) for uv in settings for each in uv.allow_insecure_host],
        no_index=any(uv.no_index or uv.pip.no_index for uv in settings),
        constraints=[each for uv in settings for each in uv.constraint_dependencies],
        overrides=[
            *(each for each in overrides if isinstance(each, str)),
            *(f"{each}; {NEVER}" for each in excluded if isinstance(each, str)),
        ],
    )


def workspace_root(folder: Path) -> Path:
    """The folder itself, unless the nearest project above it counts it as a member."""
    above = next((each for each in folder.parents if (each / "pyproject.toml").is_file()), None)
    if above is None or not (folder / "pyproject.toml").is_file():
        return folder
    try:
        uv = pyproject_in(above).tool.uv
    except UsageError:  # Most likely it is another project's.
        return folder
    return above if folder in _member_folders(above, uv) else folder


def _member_folders(root: Path, uv: UvTable) -> set[Path]:
    if uv.workspace is None:
        return set()
    members, excluded = (
        {
            (root / each).resolve()
            for it in patterns
            for each in glob.glob(it, root_dir=root, recursive=True)
        }
        for patterns in (uv.workspace.members, uv.workspace.exclude)
    )
    return {root, *(members - excluded)}


def _members(root: Path, uv: UvTable) -> dict[str, str]:
    """The URL of each, by its name."""
    projects = {
        each: pyproject_in(each).project for each in sorted({root, *_member_folders(root, uv)})
    }
    return {
        canonicalize_name(project.name): with_fragment(path_url(folder, root), editable=True)
        for folder, project in projects.items()
        if project
    }


def _entries(tables: list[tuple[Path, UvTable]]) -> Iterator[tuple[str, UvSource, Path]]:
    """A member's sources for a package replace the workspace's."""
    by_name: Mapping[str, tuple[UvSource | tuple[UvSource, ...], Path]] = {
        canonicalize_name(name): (written, start)
        for start, uv in reversed(tables)
        for name, written in uv.sources.items()
    }
    for name, (written, start) in by_name.items():
        for entry in written if isinstance(written, tuple) else [written]:
            yield name, entry, start


def _ranked(tables: list[tuple[Path, UvTable]]) -> list[NamedIndex]:
    first: list[NamedIndex] = []
    defaults: list[NamedIndex] = []
    for start, table in ((start, each) for start, uv in tables for each in (uv, uv.pip)):
        for each in (
            *table.index,
            *(UvIndex(url=url) for url in table.extra_index_url),
            *(UvIndex(url=url, format="flat") for url in table.find_links),
            *([UvIndex(url=table.index_url, default=True)] if table.index_url else []),
        ):
            name = each.name or f"index-{len(first) + len(defaults) + 1}"
            index = NamedIndex(
                name, index_url(each.url, start), each.explicit, flat=each.format == "flat"
            )
            (defaults if each.default else first).append(index)
    if not (first or defaults):
        return []
    unused = [replace(each, explicit=True) for each in defaults[1:]]
    return [*first, *unused, *(defaults[:1] or [public_index("public")])]
