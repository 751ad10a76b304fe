"""What a project's files, or a reporter's freeze, ask for. `declarations/` reads each kind."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path

from packaging.markers import InvalidMarker
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from harness.engine.config import sources
from harness.engine.config.axes import TENSORFLOW_NAME
from harness.engine.config.column import DirectPackage, ProjectRequirements
from harness.engine.config.markers import read_requirement
from harness.engine.config.sources import UNNAMED, DirectRequirement, Indexes, NamedIndex, is_public
from harness.errors import UsageError
from harness.logs import one_line


class Standing(Enum):
    """How firmly a line is meant. The value names its field here and in `ProjectRequirements`."""

    REQUIRED = "requirements"
    CONSTRAINT = "constraints"
    OPTIONAL = "optional"
    LOCKED = "locked"


@dataclass
class Requirements:
    requirements: list[str] = field(default_factory=list)
    constraints: list[str] = field(default_factory=list)
    optional: list[str] = field(default_factory=list)
    locked: list[str] = field(default_factory=list)
    overrides: list[str] = field(default_factory=list)
    direct: list[DirectRequirement] = field(default_factory=list)
    built: list[DirectPackage] = field(default_factory=list)
    """The wheels of `direct`, once a session has fetched and built them."""
    excluded: set[str] = field(default_factory=set)
    """The names of those that could not be had."""
    tensorflow: list[Requirement] = field(default_factory=list)
    python: str | None = None
    left_out: list[str] = field(default_factory=list)
    """Omissions that do no harm, each as the words that follow "Left out"."""
    missing: list[str] = field(default_factory=list)
    """In the same form, what the code is declared to need and cannot be installed."""
    indexes: Indexes = field(default_factory=Indexes)
    project: Path | None = None
    """The project's folder, resolved. A line that names it asks only for its extras."""
    is_projects: bool = False
    """A project's own pins must all be met. A freeze is rebuilt as far as it can be."""
    wheels_only: bool = False
    """The text is a stranger's, so it names no index, path, URL or variable."""
    prefers_wheels: bool = False
    """The user's own `--only-binary :all:`."""
    own_extras: set[str] = field(default_factory=set)
    """Those that a line such as `-e .[gpu]` asks of the project itself."""
    files: list[Path] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    """The files, extras and groups that were read, as a person is told of them."""
    unread: str | None = None
    """The file whose dependencies only its build backend can tell, until that has been asked."""
    elsewhere: set[str] = field(default_factory=set)
    """The names of all that came with a URL or a path, whether or not it can be installed."""
    names_itself: bool = False
    _settled_direct: int = 0
    _settled: dict[str, list[Requirement]] = field(default_factory=dict)

    @property
    def pinned_release(self) -> str | None:
        """As --tf takes it, where `==2.15.*` is 2.15."""
        pins = [pin for requirement in self.tensorflow for pin in requirement.specifier]
        equal = (pin.version.partition("+")[0] for pin in pins if pin.operator == "==")
        return min(equal, key=lambda version: "*" in version, default=None)

    @property
    def names(self) -> set[str]:
        """Of all that is to be installed."""
        listed = (Requirement(line).name for line in (*self.requirements, *self.optional))
        return {*listed, *self.elsewhere, *(each.name for each in self.tensorflow)}

    def for_recipes(self) -> ProjectRequirements | None:
        lines = self.requirements or self.constraints or self.optional or self.overrides
        ties = [f"{name}={index}" for name, index in self.indexes.tied.items()]
        for name, by_marker in self.indexes.tied_where.items():
            ties += [f"{name}={index}; {marker}" for marker, index in by_marker.items()]
        if not (lines or self.python or ties or self.built or self.excluded):
            return None
        exact = {it for it in (*self.requirements, *self.optional) if "==" in it and "*" not in it}
        release = None if "*" in (self.pinned_release or "") else self.pinned_release
        is_pinned = bool(exact) and exact.issuperset(self.requirements)
        return ProjectRequirements(
            _ordered(self.requirements),
            _ordered(self.constraints),
            release if is_pinned and not self.is_projects else None,
            _ordered(set(self.optional).difference(self.requirements)),
            _ordered(self.locked),
            self.python,
            release if self.locked else None,
            wheels_only=self.wheels_only
            or (self.prefers_wheels and not (self.direct or self.indexes)),
            overrides=_ordered(self.overrides),
            tied=_ordered(ties),
            direct=tuple(sorted(set(self.built))),
            excluded=_ordered(self.excluded),
        )

    def add(
        self,
        text: str,
        where: str,
        standing: Standing = Standing.REQUIRED,
        *,
        folder: Path | None = None,
        sha256: Sequence[str] = (),
    ) -> None:
        """`folder` and `sha256` are for a line with a URL: where a path starts, and its hashes."""
        requirement = parse_line(text, where)
        if requirement.url and TENSORFLOW_NAME.fullmatch(requirement.name):
            self.left_out.append(f"the build of TensorFlow that {where} names; --tf chooses one")
            requirement.specifier = Requirement(
                sources.wheel_pin(requirement.url) or UNNAMED
            ).specifier
            requirement.url = None
        if self._contradicts_earlier(requirement):
            if standing is not Standing.LOCKED:
                self.left_out.append(f"{requirement} ({where}), which an earlier pin contradicts")
        elif TENSORFLOW_NAME.fullmatch(requirement.name):
            self.tensorflow.append(requirement)
        elif requirement.url:
            self._add_url(requirement, where, folder or self.project or Path.cwd(), sha256)
        else:
            getattr(self, standing.value).append(str(requirement))

    def add_direct(self, direct: DirectRequirement) -> None:
        for earlier in self.direct[: self._settled_direct]:
            if direct.name and (earlier.name, earlier.marker) == (direct.name, direct.marker):
                if earlier.location != direct.location:
                    what = f"{direct.name} ({direct.where})"
                    self.left_out.append(f"{what}, which an earlier source contradicts")
                    return
                direct = replace(direct, revision=earlier.revision)  # Only its extras can be news.
        if all(replace(each, where=direct.where) != direct for each in self.direct):
            self.direct.append(direct)

    def override(self, text: str, where: str, folder: Path) -> None:
        requirement = parse_line(text, where)
        if TENSORFLOW_NAME.fullmatch(requirement.name):  # Each release takes its place in any case.
            if not (requirement.marker or requirement.url):
                self.tensorflow = [requirement]
        elif requirement.url:
            self.add(text, where, folder=folder)
        else:
            self.overrides.append(str(requirement))

    def lack(self, what: str, name: str = "") -> None:
        """`name` is that of a package with a source of its own, for which no other may stand in."""
        (self.left_out if self.wheels_only else self.missing).append(what)
        if name and name != UNNAMED and not self.wheels_only:
            self.excluded.add(name)

    def may_name_index(self, where: str) -> bool:
        if self.wheels_only:
            self.left_out.append(f"the index that {where} names")
        return not self.wheels_only

    @contextlib.contextmanager
    def as_its_own_command(self) -> Iterator[None]:
        """For a notebook's `pip install`, or a second list: its -i is not for other packages."""
        before, self.indexes = self.indexes, Indexes()
        counts = len(self.requirements), len(self.optional)
        yield
        own, self.indexes = self.indexes, before
        if self.wheels_only:
            self.indexes = Indexes()
            return
        if own.no_index:
            places = [NamedIndex("links", each, flat=True) for each in own.find_links]
        elif own.index_url not in (None, before.index_url) and not is_public(own.index_url or ""):
            urls = (own.index_url, *own.extra_index_urls)
            places = [NamedIndex("index", each) for each in urls if each and not is_public(each)]
            places += [sources.public_index()] if any(map(is_public, own.extra_index_urls)) else []
            own.extra_index_urls = []
        else:
            places = []
        if len(places) == 1 and (own.no_index or not own.find_links):
            lines = (*self.requirements[counts[0] :], *self.optional[counts[1] :])
            own.tied |= {Requirement(line).name: places[0].name for line in lines}
        own.named += [each for each in places if not is_public(each.url)]
        before.join(own)

    def keep_to_wheels(self) -> None:
        """From here on, and for what has been read."""
        self.wheels_only = True
        self.left_out += self.missing
        self.left_out += [_from_elsewhere(each.name, each.where) for each in self.direct]
        if self.indexes:
            self.left_out.append("the indexes that it names")
        self.missing, self.direct, self.excluded, self.indexes = [], [], set(), Indexes()

    def allow_python(self, specifier: object, where: str) -> None:
        """The first file that says which Pythons it takes is believed."""
        try:
            self.python = self.python or str(SpecifierSet(str(specifier or ""))) or None
        except InvalidSpecifier:
            self.left_out.append(f"the Python '{specifier}' ({where}), which is no version range")

    def settle(self) -> None:
        """What has been read outranks what follows, since a project's files drift apart."""
        self._settled, self._settled_direct = {}, len(self.direct)
        listed = map(Requirement, (*self.requirements, *self.optional, *self.locked))
        for each in (*listed, *self.tensorflow):
            self._settled.setdefault(each.name, []).append(each)

    def _add_url(
        self, requirement: Requirement, where: str, folder: Path, sha256: Sequence[str]
    ) -> None:
        name, url = "" if requirement.name == UNNAMED else requirement.name, requirement.url or ""
        self.elsewhere.update(filter(None, [name]))
        if self.wheels_only:
            self.left_out.append(_from_elsewhere(name, where))
            return
        path = sources.local_path(url, folder) if url.startswith("file:") else None
        if path and path.resolve() == self.project:
            self.own_extras.update(map(canonicalize_name, requirement.extras))
            self.names_itself = True
            return
        try:
            direct = sources.direct_requirement(requirement, where, folder)
        except sources.NotInstallable as why:
            is_of_another_machine = (
                isinstance(why, sources.NoSuchPath)
                and not self.is_projects
                and (folder == folder.parent or not why.path.is_relative_to(folder))
            )
            if is_of_another_machine:  # As in every freeze of a conda environment.
                self.left_out.append(_from_elsewhere(name, where))
            else:
                place = sources.safe_name(path.name) if path else ""
                self.lack(f"{name or place or 'a package'} ({where}), {why}", name)
            return
        self.add_direct(replace(direct, sha256=tuple(sha256) or direct.sha256))

    def _contradicts_earlier(self, later: Requirement) -> bool:
        return any(
            not other.specifier.contains(version, prereleases=True)
            for earlier in self._settled.get(later.name, ())
            if not (earlier.marker and later.marker) or earlier.marker == later.marker
            for one, other in ((earlier, later), (later, earlier))
            if (version := exact_version(one.specifier))
        )


def parse_line(text: str, where: str) -> Requirement:
    try:
        return read_requirement(text)
    except (InvalidRequirement, InvalidMarker):
        what = "" if "/" in text else f"'{one_line(text, 60)}' is "  # A URL may hold a password.
        raise UsageError(f"{where}: {what}not a requirement. Write it as numpy==1.26.4.") from None


def exact_version(specifier: SpecifierSet) -> str | None:
    pins = (each.version for each in specifier if each.operator == "==")
    return next((pin.partition("+")[0] for pin in pins if "*" not in pin), None)


def _from_elsewhere(name: str, where: str) -> str:
    return f"{name or 'a package'} ({where}), which comes from a URL or a path"


def _ordered(lines: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(lines)))
