"""Read pyproject.toml: the standard tables, with what Poetry, uv and PDM add to them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from packaging.dependency_groups import DependencyGroupResolver
from packaging.utils import canonicalize_name

from harness.engine.config.declarations.packages import FOR_DEVELOPMENT, FOR_TESTS, DeclaredPackage
from harness.engine.config.declarations.pdm import pdm_groups, with_pdm
from harness.engine.config.declarations.poetry import poetry_groups, with_poetry
from harness.engine.config.declarations.tables import ProjectTable, Pyproject, load
from harness.engine.config.declarations.uv import with_uv
from harness.engine.config.requirements import parse_line
from harness.engine.config.sources import standard_line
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
    layers = [with_uv(package, data), with_pdm(package, tool.pdm, file)]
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
