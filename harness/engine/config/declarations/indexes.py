"""Put the indexes that each tool declares in one order, and tie packages to them."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from harness.engine.config.requirements import Requirements
from harness.engine.config.sources import (
    Indexes,
    NamedIndex,
    is_public,
    is_url,
    local_path,
    path_url,
    safe_name,
)
from harness.errors import UsageError, without_credentials


@dataclass(frozen=True)
class Tie:
    package: str
    index: str
    marker: str = ""
    only_in: str = ""
    """The extra or group without which it does not hold."""


def public_index(name: str = "pypi", *, explicit: bool = False) -> NamedIndex:
    from pip._internal.models.index import PyPI

    return NamedIndex(name, PyPI.simple_url, explicit)


def index_url(written: str, folder: Path) -> str:
    return written if is_url(written) or "$" in written else path_url(written, folder)


def host_of(url: str) -> str:
    return re.sub(r"^\w+://|/.*", "", _bare(url))


def add_indexes(
    ranked: Sequence[NamedIndex],
    ties: Iterable[Tie],
    where: str,
    found: Requirements,
    *,
    are_equals: bool,
) -> None:
    """`ranked` holds all that the tool would ask, in its order, with the public index if it would.

    If they `are_equals` the best version of all is taken, and otherwise the first index's.
    """
    by_name = {each.name.lower(): each for each in reversed(ranked)}
    ties = list(ties)
    for tie in ties:
        if tie.index.lower() not in by_name:
            raise undeclared(tie, where)
    if all(is_public(each.url) for each in ranked) or not found.may_name_index(where):
        return
    for unset in {it for each in ranked for it in re.findall(r"\$\{\w+\}", each.url)}:
        found.lack(f"what needs {unset} ({where}), which is not set")
    own = _arranged(ranked, are_equals)
    is_shadowed = any(not (each.explicit or is_public(each.url)) for each in ranked)
    for tie in ties:
        index = by_name[tie.index.lower()]
        if all(each.name != index.name for each in own.named):
            if not is_shadowed:
                continue
            own.named.append(replace(index, explicit=True))
        _tie(own, replace(tie, index=index.name))
    _join(found.indexes, own)


def undeclared(tie: Tie, where: str) -> UsageError:
    what = f"{tie.package} is tied to the index '{safe_name(tie.index)}'"
    return UsageError(f"{where}: {what}, which is not declared.")


def tie_to_url(package: str, url: str, marker: str, where: str, found: Requirements) -> None:
    """As a lock file does. It has no password, so the index that is declared there is used."""
    indexes = found.indexes
    if is_public(url) or not found.may_name_index(where):
        return
    index = next((each for each in indexes.named if _bare(each.url) == _bare(url)), None)
    if index is None:
        links = (*indexes.find_links, *(path_url(it, Path()) for it in indexes.find_links))
        known = (indexes.index_url or "", *indexes.extra_index_urls)
        folder = local_path(url, Path()) if url.startswith("file:") else None
        is_flat = _bare(url) in map(_bare, links) or bool(
            folder and os.path.isdir(folder) and not (folder / package).is_dir()
        )
        url = next((each for each in known if _bare(each) == _bare(url)), url)
        index = _add(indexes, NamedIndex("locked", url, explicit=True, flat=is_flat))
    _tie(indexes, Tie(package, index.name, marker))


@contextlib.contextmanager
def as_its_own_command(found: Requirements) -> Iterator[None]:
    """For a notebook's `pip install`, or a second list: its -i is not for all other packages."""
    before, found.indexes = found.indexes, Indexes()
    counts = len(found.requirements), len(found.optional)
    yield
    own, found.indexes = found.indexes, before
    if found.wheels_only:
        found.indexes = Indexes()
        return
    if own.no_index:
        places = [NamedIndex("links", each, flat=True) for each in own.find_links]
    elif own.index_url not in (None, before.index_url) and not is_public(own.index_url or ""):
        urls = (own.index_url, *own.extra_index_urls)
        places = [NamedIndex("index", each) for each in urls if each and not is_public(each)]
        places += [public_index()] if any(map(is_public, own.extra_index_urls)) else []
        own.extra_index_urls = []
    else:
        places = []
    if len(places) == 1 and (own.no_index or not own.find_links):
        lines = (*found.requirements[counts[0] :], *found.optional[counts[1] :])
        own.tied |= {Requirement(line).name: places[0].name for line in lines}
    own.named += [each for each in places if not is_public(each.url)]
    _join(before, replace(own, index_url=None, no_index=False))


def _arranged(ranked: Sequence[NamedIndex], are_equals: bool) -> Indexes:
    general = [each for each in ranked if not each.explicit]
    explicit = [each for each in ranked if each.explicit and not is_public(each.url)]
    private = [each for each in general if not is_public(each.url)]
    if general and is_public(general[-1].url):  # The user's own index stands for it.
        return Indexes(named=[*private, *explicit])
    if general and is_public(general[0].url) and are_equals:
        return Indexes(
            extra_index_urls=[each.url for each in private if not each.flat],
            find_links=[each.url for each in private if each.flat],
            named=[*(replace(each, explicit=True) for each in private), *explicit],
        )
    last = next((each for each in reversed(general) if not each.flat), None)
    return Indexes(named=[*(replace(it, default=it is last) for it in general), *explicit])


def _tie(indexes: Indexes, tie: Tie) -> None:
    package = canonicalize_name(tie.package)
    if tie.marker:
        indexes.tied_where.setdefault(package, {}).setdefault(tie.marker, tie.index)
    else:
        indexes.tied.setdefault(package, tie.index)


def _join(indexes: Indexes, later: Indexes) -> None:
    """What was read first outranks the rest."""
    names = {each.name: _add(indexes, each).name for each in later.named}
    for package, name in later.tied.items():
        indexes.tied.setdefault(package, names[name])
    for package, by_marker in later.tied_where.items():
        for marker, name in by_marker.items():
            _tie(indexes, Tie(package, names[name], marker))
    for ours, theirs in (
        (indexes.extra_index_urls, later.extra_index_urls),
        (indexes.find_links, later.find_links),
        (indexes.trusted_hosts, later.trusted_hosts),
    ):
        ours.extend(each for each in theirs if each not in ours)


def _add(indexes: Indexes, index: NamedIndex) -> NamedIndex:
    """Under another name, if another index has its own."""
    by_name = {each.name: each for each in indexes.named}
    name, number = index.name, 1
    while name in by_name:
        if by_name[name].url == index.url:
            return by_name[name]
        number += 1
        name = f"{index.name}-{number}"
    has_default = any(each.default for each in indexes.named) or indexes.index_url
    indexes.named.append(replace(index, name=name, default=index.default and not has_default))
    return indexes.named[-1]


def _bare(url: str) -> str:
    """Without what two spellings of one index may differ in. A password may hold a space."""
    return without_credentials(url.replace(" ", "%20")).rstrip("/")
