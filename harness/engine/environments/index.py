"""List a distribution's files from the package index, and remember the list for offline use."""

import contextlib
import datetime
import hashlib
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from packaging.tags import Tag
from packaging.utils import canonicalize_name, parse_sdist_filename, parse_wheel_filename
from packaging.version import Version
from pydantic import TypeAdapter, ValidationError

from harness import places
from harness.engine.environments.index_settings import IndexSettings, IndexSource
from harness.engine.environments.uv import Uv
from harness.errors import Fault, without_credentials
from harness.files import write_text

FRESH_SECONDS = 15 * 60

_ACCEPTED = "application/vnd.pypi.simple.v1+json, text/html; q=0.1"
_Row = tuple[str, datetime.datetime | None, bool]  # File name, upload time, yanked.
_ROWS = TypeAdapter(list[_Row])


@dataclass(frozen=True)
class Published:
    """One file on the index. A source archive has no tags."""

    distribution: str
    version: Version
    tags: frozenset[Tag]
    uploaded: datetime.datetime | None
    yanked: bool = False


class Index:
    def __init__(self, notify: Callable[[str], None], uv: Uv | None = None) -> None:
        self.uv = uv or Uv()
        self._notify = notify
        self._known: dict[str, list[Published]] = {}
        self._mutexes: dict[str, threading.Lock] = {}
        self._down: Fault | None = None

    def wheels(self, distribution: str) -> list[Published]:
        return [file for file in self._files(distribution) if file.tags]

    def versions(self, distribution: str) -> list[Version]:
        """The final releases that have not been withdrawn, oldest first."""
        found = {file.version for file in self._files(distribution) if not file.yanked}
        return sorted(version for version in found if not version.is_prerelease)

    def has_undated_versions(self, distribution: str) -> bool:
        """Such as a private index has, beside the dated ones of a public package of that name."""
        files = self._files(distribution)
        dated = {file.version for file in files if file.uploaded}
        return bool(dated) and any(file.version not in dated for file in files)

    def _files(self, distribution: str) -> list[Published]:
        with self._mutexes.setdefault(distribution, threading.Lock()):
            if distribution not in self._known:
                self._known[distribution] = _parse(distribution, self._rows(distribution))
            return self._known[distribution]

    def _rows(self, distribution: str) -> list[_Row]:
        sources = self.uv.settings.sources_of(distribution)
        urls = without_credentials(" ".join(source.url for source in sources))
        folder = places.cache() / "index" / hashlib.sha256(urls.encode()).hexdigest()[:12]
        file = folder / f"{distribution}.json"
        remembered = None
        with contextlib.suppress(OSError, ValidationError):
            remembered = _ROWS.validate_json(file.read_bytes())
            if time.time() - file.stat().st_mtime < FRESH_SECONDS:
                return remembered
        try:
            if self._down:
                raise self._down
            rows = fetch_files(distribution, self.uv)
        except Fault as fault:
            if remembered is None:
                raise
            if not self._down:
                day = datetime.date.fromtimestamp(file.stat().st_mtime)
                self._notify(f"The package index does not answer; using its list of {day}.")
            self._down = fault
            return remembered
        with contextlib.suppress(OSError):
            write_text(file, _ROWS.dump_json(rows).decode())
        return rows


def fetch_files(distribution: str, uv: Uv) -> list[_Row]:
    """From every index that may serve it, since a private one may hold a few of its files."""
    sources = uv.settings.sources_of(distribution)
    rows = [row for source in sources for row in _listed(distribution, source, uv.settings)]
    return sorted(rows, key=lambda row: row[1] is None)


def _listed(distribution: str, source: IndexSource, settings: IndexSettings) -> list[_Row]:
    # These are slow to import, and a run from locks never needs them.
    from pip._internal.index.collector import IndexContent, parse_links
    from pip._internal.utils.urls import url_to_path

    from harness.engine.environments.connection import Unreachable, open_url

    url = source.address if source.flat else f"{source.address.rstrip('/')}/{distribution}/"
    if url.startswith("file:") and (folder := Path(url_to_path(url))).is_dir():
        if not (folder / "index.html").is_file():
            return [(file.name, None, False) for file in folder.iterdir()]
        url = (folder / "index.html").as_uri()
    # Some answer 403 for a name that they lack. Where that hides a package, uv itself stops.
    is_extra = not (source.default or settings.ties_of(distribution))
    lacking = (404, 403) if is_extra else (404,)
    try:
        with open_url(url, settings, source, _ACCEPTED) as response:
            if response.status_code in (*lacking, *source.more.get("ignore-error-codes", ())):
                return []
            if not response.ok:
                raise Unreachable(f"HTTP {response.status_code}")
            kind = response.headers.get("Content-Type", "")
            page = IndexContent(
                response.content, kind, None, response.url, cache_link_parsing=False
            )
            links = list(parse_links(page))
    except (Unreachable, ValueError, AttributeError) as error:
        what = error if isinstance(error, Unreachable) else type(error).__name__
        raise Fault(f"The package index {source.address} does not answer ({what}).") from None
    return [(link.filename, link.upload_time, link.is_yanked) for link in links]


def _parse(distribution: str, rows: list[_Row]) -> list[Published]:
    files = []
    for filename, uploaded, yanked in rows:
        with contextlib.suppress(ValueError):  # An installer would pass over such a name too.
            if filename.endswith(".whl"):
                name, version, _, tags = parse_wheel_filename(filename)
            else:
                (name, version), tags = parse_sdist_filename(filename), frozenset()
            if name == canonicalize_name(distribution):  # A page of links has every package's.
                files.append(Published(distribution, version, tags, uploaded, yanked))
    return files
