"""Read [tool.pdm]: its groups, sources and overrides."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any
from urllib.parse import quote

from packaging.utils import canonicalize_name
from pydantic import ConfigDict

from harness.engine.config.declarations.indexes import Tie, host_of, index_url, public_index
from harness.engine.config.declarations.packages import DeclaredPackage
from harness.engine.config.declarations.tables import DeclaredTable, packages_locked_in, validated
from harness.engine.config.markers import NEVER
from harness.engine.config.sources import NamedIndex, is_public
from harness.errors import UsageError


class _Source(DeclaredTable):
    model_config = ConfigDict(alias_generator=str)

    name: str
    url: str = ""
    type: str = "index"
    verify_ssl: bool = True
    username: str = ""
    password: str = ""
    include_packages: tuple[str, ...] = ()
    exclude_packages: tuple[str, ...] = ()


class _Resolution(DeclaredTable):
    overrides: dict[str, str] = {}
    excludes: tuple[str, ...] = ()
    respect_source_order: bool = False


class _Pdm(DeclaredTable):
    dev_dependencies: dict[str, tuple[str, ...]] = {}
    source: tuple[_Source, ...] = ()
    resolution: _Resolution = _Resolution()


def pdm_groups(table: Mapping[str, Any], file: Path) -> Mapping[str, Sequence[str]]:
    return validated(table, file, _Pdm).dev_dependencies


def with_pdm(package: DeclaredPackage, table: Mapping[str, Any], file: Path) -> DeclaredPackage:
    pdm = validated(table, file, _Pdm)
    sources = list(pdm.source)
    if sources and all(each.name != "pypi" for each in sources):
        sources.insert(0, _Source(name="pypi"))
    lock = package.folder / "pdm.lock"
    locked = [each.name for each in packages_locked_in(lock)] if sources else []
    ranked = [_index(each, package, is_locked=bool(locked)) for each in sources]
    if not locked and any(map(_has_pattern, sources)):
        # Which packages it matches is known only once they are resolved, so the private goes first.
        ranked.sort(key=lambda index: is_public(index.url))
    overrides = [_override(*each) for each in pdm.resolution.overrides.items()]
    return replace(
        package,
        dependencies=(),
        indexes=ranked,
        are_equals=bool(sources) and not pdm.resolution.respect_source_order,
        ties=list(_ties(sources, [*_names(package, sources), *locked])),
        trusted_hosts=[host_of(each.url) for each in sources if each.url and not each.verify_ssl],
        overrides=[*overrides, *(f"{name}; {NEVER}" for name in pdm.resolution.excludes)],
    )


def _index(source: _Source, package: DeclaredPackage, *, is_locked: bool) -> NamedIndex:
    """One with no URL has it in the user's own configuration of PDM."""
    explicit = "*" in source.exclude_packages and (is_locked or not _has_pattern(source))
    if not source.url:
        if source.name != "pypi":  # A namesake of the public index would stand in for its packages.
            raise UsageError(f"{package.source}: give the source '{source.name}' its url here.")
        return public_index(explicit=explicit)
    url = source.url.replace("file:///${PROJECT_ROOT}", package.folder.as_uri())
    if source.username:
        user, password = (_expanded(each) for each in (source.username, source.password))
        url = url.replace("://", f"://{quote(user, '${}')}:{quote(password, '${}')}@", 1)
    url = re.sub(r"(?<=://)[^/]*@", lambda part: _expanded(part[0], is_password=True), url)
    url = index_url(_expanded(url), package.folder)
    return NamedIndex(source.name, url, explicit, flat=source.type == "find_links")


def _expanded(text: str, *, is_password: bool = False) -> str:
    def value(found: re.Match[str]) -> str:
        text = os.environ.get(found[1])
        return found[0] if text is None else quote(text, "") if is_password else text

    return re.sub(r"\$\{(\w+)\}", value, text)


def _has_pattern(source: _Source) -> bool:
    patterns = (*source.include_packages, *(it for it in source.exclude_packages if it != "*"))
    return any(re.search(r"[*?[]", each) for each in patterns)


def _names(package: DeclaredPackage, sources: Sequence[_Source]) -> list[str]:
    lists = (package.dependencies, *package.extras.values(), *package.groups.values())
    patterns = (it for each in sources for it in (*each.include_packages, *each.exclude_packages))
    declared = (re.match(r"\s*([\w.-]*)", line) for lines in lists for line in lines)
    return [*(it[1] for it in declared if it), *filter(re.compile(r"[\w.-]+").fullmatch, patterns)]


def _ties(sources: Sequence[_Source], names: Sequence[str]) -> Iterator[Tie]:
    """A package that not every source may serve is tied to the first private one that may."""
    general = [each for each in sources if "*" not in each.exclude_packages]
    for name in sorted({canonicalize_name(each) for each in names if each}):
        included = [it for it in sources if _matches(name, it.include_packages)]
        allowed = included or [it for it in sources if not _matches(name, it.exclude_packages)]
        if allowed and (included or allowed != general):
            yield Tie(name, min(allowed, key=lambda each: each.name == "pypi").name)


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name, each) for each in patterns)


def _override(name: str, value: str) -> str:
    if ":" in value:
        return f"{name} @ {value}"
    return f"{name}=={value}" if value[:1].isdigit() else name + value.removeprefix("*")
