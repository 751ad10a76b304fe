"""Read pyproject.toml: the standard tables, uv's and PDM's, joined with Poetry's."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import quote

from packaging.dependency_groups import DependencyGroupResolver
from packaging.utils import canonicalize_name
from pydantic import ConfigDict

from harness.engine.config import sources
from harness.engine.config.declarations import packages, tables
from harness.engine.config.declarations.packages import DeclaredPackage, Source
from harness.engine.config.declarations.poetry import add_poetry, poetry_groups
from harness.engine.config.declarations.tables import DeclaredTable, UvIndex, UvTable, pyproject_in
from harness.engine.config.markers import NEVER, checked_marker
from harness.engine.config.requirements import parse_line
from harness.engine.config.sources import NamedIndex, host_of, index_url, is_public, public_index
from harness.errors import UsageError
from harness.logs import one_line

_Groups = Mapping[str, Sequence[str | dict[str, str]]]
_Layers = list[tuple[Path, UvTable]]
"""uv's tables in order of rank, each with the folder from which its paths start."""


def read_pyproject(file: Path) -> DeclaredPackage:
    """A folder without the file may still have a uv.toml."""
    data = tables.load_if_there(file, tables.Pyproject)
    own, tool, folder = data.project or tables.ProjectTable(), data.tool, file.parent.absolute()
    pdm = tables.validated(tool.pdm, file, _PdmTable)
    groups = (
        data.dependency_groups,
        {"dev": tool.uv.dev_dependencies} if tool.uv.dev_dependencies else {},
        pdm.dev_dependencies,
        poetry_groups(tool.poetry or {}, file),
    )
    package = DeclaredPackage(file.name, folder, own.name, python=own.requires_python)
    package.dependencies = [_standard(line, folder) for line in own.dependencies or ()]
    package.extras = {
        name: [_standard(line, folder) for line in lines]
        for name, lines in own.optional_dependencies.items()
    }
    package.groups = _resolved(groups, file)
    lists = (package.dependencies, *package.extras.values(), *package.groups.values())
    if tool.poetry:
        add_poetry(package, tool.poetry, file)
    _add_uv(package, data)
    _add_pdm(package, pdm, [line for lines in lists for line in lines])
    package.overrides = [_standard(line, folder) for line in package.overrides]
    return package


def _standard(line: str, folder: Path) -> str:
    """PDM takes pip's forms too, and it and Hatch have a word for the project's folder."""
    for root in ("file:///${PROJECT_ROOT}", "{root:uri}"):
        line = line.replace(root, folder.as_uri())
    plain = line.removeprefix("-e").strip() if line.startswith("-e ") else line
    return sources.standard_line(plain, folder, editable=plain != line)


def _resolved(written: Iterable[_Groups], file: Path) -> dict[str, list[str]]:
    """Each group with those that it includes. A fault in one that no test needs stops nothing."""
    merged: dict[str, list[str | dict[str, str]]] = {}
    for name, items in (each for table in written for each in table.items()):
        merged.setdefault(canonicalize_name(name), []).extend(
            _standard(item, file.parent) if isinstance(item, str) else item for item in items
        )
    resolver, groups = DependencyGroupResolver(merged), {}
    for name in merged:
        try:
            groups[name] = list(map(str, resolver.resolve(name)))
        except ExceptionGroup as faults:
            if packages.FOR_TESTS.fullmatch(name) or packages.FOR_DEVELOPMENT.fullmatch(name):
                for line in (it for each in merged.values() for it in each if isinstance(it, str)):
                    parse_line(line, str(file))  # Its message shows no URL.
                raise UsageError(f"{file}: {one_line(str(faults.exceptions[0]))}.") from None
    return groups


def _add_uv(package: DeclaredPackage, data: tables.Pyproject) -> None:
    folder = package.folder.resolve()
    root = folder if data.tool.uv.workspace else workspace_root(folder)
    layers = [(folder, data.tool.uv)]
    if root != folder:
        layers.append((root, pyproject_in(root).tool.uv))
    members = _members(root, layers[-1][1])
    if data.tool.uv.workspace and data.project is None and not package.dependencies:
        package.dependencies = [f"{name} @ {url}" for name, url in members.items()]
    if (root / "uv.toml").is_file():
        layers.insert(0, (root, tables.load(root / "uv.toml", UvTable)))
    _add_uv_sources(package, layers, members)
    package.indexes += _uv_indexes(layers)
    settings = [uv for start, uv in layers if start == root]
    for uv in settings:
        package.trusted_hosts += map(host_of, uv.allow_insecure_host)
        package.no_index |= uv.no_index or uv.pip.no_index
        package.constraints += uv.constraint_dependencies
    overrides = [each for uv in settings for each in uv.override_dependencies]
    excluded = [each for uv in settings for each in uv.exclude_dependencies]
    package.overrides += [each for each in overrides if isinstance(each, str)]
    package.overrides += [f"{each}; {NEVER}" for each in excluded if isinstance(each, str)]
    if any(isinstance(each, dict) for each in (*overrides, *excluded)):
        package.left_out.append("uv's overrides and exclusions that are written as tables")


def _add_uv_sources(package: DeclaredPackage, layers: _Layers, members: Mapping[str, str]) -> None:
    """A member's sources for a package replace the workspace's."""
    by_name = {
        canonicalize_name(name): (written, start)
        for start, uv in reversed(layers)
        for name, written in uv.sources.items()
    }
    for name, (written, start) in by_name.items():
        for entry in written if isinstance(written, tuple) else [written]:
            only_in = canonicalize_name(entry.extra or entry.group)
            marker = checked_marker(entry.marker, package.source)
            if entry.index:
                package.ties.append(Source(name, entry.index, marker, only_in))
            elif entry.workspace and name not in members:
                raise UsageError(f"{package.source}: {name} is not a member of the workspace.")
            elif url := members[name] if entry.workspace else entry.as_url(start):
                package.urls.append(Source(name, url, marker, only_in))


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
    def matching(patterns: Iterable[str]) -> set[Path]:
        names = (it for each in patterns for it in glob.glob(each, root_dir=root, recursive=True))
        return {(root / name).resolve() for name in names}

    if uv.workspace is None:
        return set()
    return {root, *(matching(uv.workspace.members) - matching(uv.workspace.exclude))}


def _members(root: Path, uv: UvTable) -> dict[str, str]:
    """The URL of each, by its name."""
    return {
        canonicalize_name(project.name): tables.Place(path=str(folder), editable=True).as_url(root)
        for folder in sorted({root, *_member_folders(root, uv)})
        if (project := pyproject_in(folder).project)
    }


def _uv_indexes(layers: _Layers) -> list[NamedIndex]:
    first: list[NamedIndex] = []
    defaults: list[NamedIndex] = []
    for start, table in ((start, each) for start, uv in layers for each in (uv, uv.pip)):
        for each in (
            *table.index,
            *(UvIndex(url=url) for url in table.extra_index_url),
            *(UvIndex(url=url, format="flat") for url in table.find_links),
            *([UvIndex(url=table.index_url, default=True)] if table.index_url else []),
        ):
            name = each.name or f"index-{len(first) + len(defaults) + 1}"
            url = index_url(each.url, start)
            index = NamedIndex(name, url, each.explicit, flat=each.format == "flat")
            (defaults if each.default else first).append(index)
    if not (first or defaults):
        return []
    unused = [replace(each, explicit=True) for each in defaults[1:]]
    return [*first, *unused, *(defaults[:1] or [public_index("public")])]


class _PdmSource(DeclaredTable):
    model_config = ConfigDict(alias_generator=str)

    name: str
    url: str = ""
    type: str = "index"
    verify_ssl: bool = True
    username: str = ""
    password: str = ""
    include_packages: tuple[str, ...] = ()
    exclude_packages: tuple[str, ...] = ()


class _PdmResolution(DeclaredTable):
    overrides: dict[str, str] = {}
    excludes: tuple[str, ...] = ()
    respect_source_order: bool = False


class _PdmTable(DeclaredTable):
    dev_dependencies: dict[str, tuple[str, ...]] = {}
    source: tuple[_PdmSource, ...] = ()
    resolution: _PdmResolution = _PdmResolution()


def _add_pdm(package: DeclaredPackage, pdm: _PdmTable, lines: Sequence[str]) -> None:
    """`lines` are all the requirements that PDM itself sees."""
    for name, value in pdm.resolution.overrides.items():
        operator = " @ " if ":" in value else "==" if value[:1].isdigit() else ""
        package.overrides.append(name + operator + value.removeprefix("*"))
    package.overrides += [f"{name}; {NEVER}" for name in pdm.resolution.excludes]
    if not (listed := list(pdm.source)):
        return
    if all(each.name != "pypi" for each in listed):
        listed.insert(0, _PdmSource(name="pypi"))
    locked = tables.load_if_there(package.folder / "pdm.lock", tables.TomlLock).package
    ranked = [_pdm_index(each, package, is_locked=bool(locked)) for each in listed]
    if not locked and any(map(_has_pattern, listed)):
        # Which packages it matches is known only once they are resolved, so the private goes first.
        ranked.sort(key=lambda index: is_public(index.url))
    package.indexes += ranked
    package.are_equals |= not pdm.resolution.respect_source_order
    declared = (re.split(r"[^\w.-]", line.lstrip())[0] for line in lines)
    package.ties += _pdm_ties(listed, [*declared, *(each.name for each in locked)])
    package.trusted_hosts += [host_of(it.url) for it in listed if it.url and not it.verify_ssl]


def _pdm_index(source: _PdmSource, package: DeclaredPackage, *, is_locked: bool) -> NamedIndex:
    """One with no URL has it in the user's own configuration of PDM."""
    explicit = "*" in source.exclude_packages and (is_locked or not _has_pattern(source))
    if not source.url:
        if source.name != "pypi":  # A namesake of the public index would stand in for its packages.
            raise UsageError(f"{package.source}: give the source '{source.name}' its url here.")
        return public_index(explicit=explicit)
    url = source.url.replace("file:///${PROJECT_ROOT}", package.folder.as_uri())
    if source.username:
        user, password = (_with_variables(each) for each in (source.username, source.password))
        url = url.replace("://", f"://{quote(user, '${}')}:{quote(password, '${}')}@", 1)
    url = re.sub(r"(?<=://)[^/]*@", lambda part: _with_variables(part[0], is_password=True), url)
    url = index_url(_with_variables(url), package.folder)
    return NamedIndex(source.name, url, explicit, flat=source.type == "find_links")


def _with_variables(text: str, *, is_password: bool = False) -> str:
    def value(found: re.Match[str]) -> str:
        text = os.environ.get(found[1])
        return found[0] if text is None else quote(text, "") if is_password else text

    return re.sub(r"\$\{(\w+)\}", value, text)


def _has_pattern(source: _PdmSource) -> bool:
    patterns = (*source.include_packages, *(it for it in source.exclude_packages if it != "*"))
    return any(re.search(r"[*?[]", each) for each in patterns)


def _pdm_ties(listed: Sequence[_PdmSource], names: Sequence[str]) -> Iterator[Source]:
    """A package that not every source may serve is tied to the first private one that may."""
    patterns = (it for each in listed for it in (*each.include_packages, *each.exclude_packages))
    names = (*names, *(each for each in patterns if re.fullmatch(r"[\w.-]+", each)))
    general = [each for each in listed if "*" not in each.exclude_packages]
    for name in sorted({canonicalize_name(each) for each in names if each}):
        included = [it for it in listed if _matches(name, it.include_packages)]
        allowed = included or [it for it in listed if not _matches(name, it.exclude_packages)]
        if allowed and (included or allowed != general):
            yield Source(name, min(allowed, key=lambda each: each.name == "pypi").name)


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name, each) for each in patterns)
