"""Read a Pipfile."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, RootModel

from harness.engine.config import sources
from harness.engine.config.declarations.packages import FOR_TESTS, DeclaredPackage, Source
from harness.engine.config.declarations.tables import DeclaredTable, Place, load, validated
from harness.engine.config.markers import all_of
from harness.engine.config.sources import NamedIndex

Entries = dict[str, str | dict[str, Any]]
_MARKERS = """sys_platform platform_system platform_machine os_name python_version
python_full_version platform_python_implementation implementation_name"""


class PipenvSource(DeclaredTable):
    model_config = ConfigDict(alias_generator=str)

    url: str
    name: str = ""
    verify_ssl: bool = True


class _Pipfile(DeclaredTable):
    model_config = ConfigDict(extra="allow")  # Any other table may be a category of packages.

    source: tuple[PipenvSource, ...] = ()
    packages: Entries = {}
    dev_packages: Entries = {}
    requires: dict[str, str] = {}
    pipenv: dict[str, Any] = {}


def read_pipfile(file: Path) -> DeclaredPackage:
    data = load(file, _Pipfile)
    groups = {"dev": data.dev_packages} if data.dev_packages else {}
    for name, table in (data.model_extra or {}).items():
        if FOR_TESTS.fullmatch(name.removesuffix("-packages")):
            groups["test"] = validated(table, file, RootModel[Entries]).root
    python = data.requires.get("python_version")
    searches_all = bool(data.pipenv.get("install_search_all_sources"))
    return DeclaredPackage(
        file.name,
        file.parent,
        dependencies=[pipenv_line(*each, file) for each in data.packages.items()],
        groups={name: [pipenv_line(*it, file) for it in groups[name].items()] for name in groups},
        python=f"=={python}.*" if python else None,
        indexes=pipenv_indexes(data.source, file.parent, searches_all=searches_all),
        are_equals=searches_all,
        ties=[
            Source(name, str(entry["index"]))
            for entries in (data.packages, *groups.values())
            for name, entry in entries.items()
            if isinstance(entry, dict) and "index" in entry
        ],
        trusted_hosts=[sources.host_of(each.url) for each in data.source if not each.verify_ssl],
    )


def pipenv_indexes(
    listed: Sequence[PipenvSource], folder: Path, *, searches_all: bool = False
) -> list[NamedIndex]:
    """Only the first serves a package that names none."""
    indexes = [
        NamedIndex(
            each.name or f"index-{number}",
            sources.index_url(os.path.expandvars(each.url), folder),
            explicit=number > 1 and not searches_all,
        )
        for number, each in enumerate(listed, start=1)
    ]
    if all(each.name != "pypi" for each in indexes):
        indexes.append(sources.public_index(explicit=bool(indexes)))
    return indexes


def pipenv_line(name: str, written: str | Mapping[str, Any], file: Path) -> str:
    """Pipfile.lock writes its packages in the same way."""
    entry: Mapping[str, Any] = {"version": written} if isinstance(written, str) else written
    url = validated(entry, file, Place).as_url(file.parent)
    if url and re.fullmatch(r"[0-9a-f]{7}", name):  # Pipenv's key for what has no name.
        name = (sources.wheel_pin(url) or sources.UNNAMED).partition("==")[0]
    version = str(entry.get("version", "*")).removeprefix("*")
    version = f"=={version}" if version[:1].isdigit() else version
    markers = [f"{key} {entry[key]}" for key in _MARKERS.split() if key in entry]
    condition = all_of([str(entry.get("markers", "")), *markers])
    extras = ",".join(map(str, entry.get("extras", ())))
    start = f"{name}[{extras}] @ {os.path.expandvars(url)}" if url else f"{name}[{extras}]{version}"
    return start + (f" ; {condition}" if condition else "")
