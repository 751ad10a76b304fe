"""Of a package's dependencies, extras and groups, take those that its tests need."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from email import message_from_string
from pathlib import Path

from packaging.markers import Marker
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from harness.engine.config.axes import TENSORFLOW_NAME
from harness.engine.config.markers import all_of, none_of, split_extra
from harness.engine.config.requirements import Requirements, Standing, parse_line
from harness.engine.config.sources import Indexes, NamedIndex, is_public, safe_name
from harness.errors import UsageError

FOR_TESTS = re.compile(r"(unit-?)?test(s|ing)?")
FOR_DEVELOPMENT = re.compile(r"dev(el(op(ment)?)?)?")


@dataclass(frozen=True)
class Source:
    """A table's word on where a package comes from."""

    package: str
    place: str
    """A URL, which replaces its line's version, or the name of an index."""
    marker: str = ""
    only_in: str = ""
    """The extra or group without which it does not hold."""


@dataclass
class DeclaredPackage:
    """What any of the formats says, in requirement lines. Each tool's table adds to it."""

    source: str
    folder: Path
    name: str = ""
    dependencies: Sequence[str] = ()
    extras: Mapping[str, Sequence[str]] = field(default_factory=dict)
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    python: str | None = None
    urls: list[Source] = field(default_factory=list)
    ties: list[Source] = field(default_factory=list)
    indexes: list[NamedIndex] = field(default_factory=list)
    """All that the tool would ask, in its order, with the public index if it would."""
    are_equals: bool = False
    """Whether the best version of all indexes is taken, and not the first index's."""
    trusted_hosts: list[str] = field(default_factory=list)
    no_index: bool = False
    constraints: list[str] = field(default_factory=list)
    overrides: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    _taken: set[str] = field(default_factory=set)
    """The extras and groups that have been added so far."""

    def take_metadata(self, text: str) -> None:
        """`text` is the METADATA file that a build backend wrote."""
        fields = message_from_string(text)
        extras: dict[str | None, list[str]] = {}
        for line in fields.get_all("Requires-Dist", ()):
            try:
                plain, extra = split_extra(line)
            except InvalidRequirement:
                raise UsageError(f"{self.source}: '{line}' is not a requirement.") from None
            extras.setdefault(extra, []).append(plain)
        self.name, self.python = fields["Name"] or "", fields["Requires-Python"]
        self.dependencies = extras.get(None, ())
        self.extras = {name: lines for name, lines in extras.items() if name}

    def add_to(self, found: Requirements) -> None:
        found.allow_python(self.python, self.source)
        lists = [("extra", *each) for each in self.extras.items()]
        lists += [("group", *each) for each in self.groups.items()]
        chosen = [each for each in lists if FOR_TESTS.fullmatch(canonicalize_name(each[1]))]
        has_tools = any(not _is_tensorflow(line) for _, _, lines in chosen for line in lines)
        if not has_tools:
            chosen += [it for it in lists if FOR_DEVELOPMENT.fullmatch(canonicalize_name(it[1]))]
        required = self._expanded(self.dependencies, found.own_extras)
        optional = self._expanded([line for _, _, lines in chosen for line in lines], ())
        self._taken |= {canonicalize_name(name) for _, name, _ in chosen}
        for standing, lines in ((Standing.REQUIRED, required), (Standing.OPTIONAL, optional)):
            for line in self._with_urls(lines):
                found.add(line, self.source, standing, folder=self.folder)
            found.settle()
        if not found.tensorflow:  # A library may leave the choice of a build to an extra.
            for line in [it for _, _, lines in lists for it in lines if _is_tensorflow(it)][:1]:
                found.add(line, self.source)
        for line in self.constraints:
            found.add(line, self.source, Standing.CONSTRAINT, folder=self.folder)
        for line in self._with_urls(self.overrides):
            found.override(line, self.source, self.folder)
        found.left_out += self.left_out
        self._add_indexes(found)
        if self.dependencies or lists:
            parts = " and ".join(f"{kind} {name}" for kind, name, _ in chosen)
            found.sources.append(self.source + (f" (with the {parts})" if parts else ""))

    def add_later_extras_to(self, found: Requirements) -> None:
        """Those that `-e .[gpu]` asked for after the package was read. The rest is named."""
        found.settle()
        if asked := self._expanded((), found.own_extras):
            for line in self._with_urls(asked):
                found.add(line, self.source, Standing.OPTIONAL, folder=self.folder)
            self._add_indexes(found)
        names = found.names
        if unused := ", ".join(
            name
            for name, lines in {**self.extras, **self.groups}.items()
            if canonicalize_name(name) not in self._taken and set(map(_name_in, lines)) - names
        ):
            found.left_out.append(
                f"the extras and groups {unused} ({self.source}), which nothing asks for"
            )

    def add_sources_to(self, found: Requirements, extras: Iterable[str], *, is_built: bool) -> None:
        """For a dependency in a folder. Its wheel names what it needs, but not from where."""
        for line in self._with_urls(self._expanded(self.dependencies, extras)):
            if not is_built or parse_line(line, self.source).url:
                found.add(line, self.source, folder=self.folder)
        if self.ties:  # Its other indexes are not the project's.
            indexes = [replace(each, explicit=True) for each in self.indexes]
            replace(self, indexes=indexes, no_index=False)._add_indexes(found)

    def _add_indexes(self, found: Requirements) -> None:
        ties = [each for each in self.ties if each.only_in in {"", *self._taken}]
        by_name = {each.name.lower(): each for each in reversed(self.indexes)}
        for tie in ties:
            if tie.place.lower() not in by_name:
                raise undeclared(tie.package, tie.place, self.source)
        private = [each for each in self.indexes if not is_public(each.url)]
        if private and found.may_name_index(self.source):
            urls = " ".join(each.url for each in self.indexes)
            for unset in dict.fromkeys(re.findall(r"\$\{\w+\}", urls)):
                found.lack(f"what needs {unset} ({self.source}), which is not set")
            own = self._arranged()
            for tie in ties:
                index = by_name[tie.place.lower()]
                if all(each.name != index.name for each in own.named):
                    if all(each.explicit for each in private):  # None stands before the public.
                        continue
                    own.named.append(replace(index, explicit=True))
                own.tie(tie.package, index.name, tie.marker)
            found.indexes.join(own)
        if (self.trusted_hosts or self.no_index) and found.may_name_index(self.source):
            found.indexes.join(Indexes(trusted_hosts=self.trusted_hosts))
            found.indexes.no_index |= self.no_index

    def _arranged(self) -> Indexes:
        general = [each for each in self.indexes if not each.explicit]
        explicit = [each for each in self.indexes if each.explicit and not is_public(each.url)]
        private = [each for each in general if not is_public(each.url)]
        if general and is_public(general[-1].url):  # The user's own index stands for it.
            return Indexes(named=[*private, *explicit])
        if general and is_public(general[0].url) and self.are_equals:
            return Indexes(
                extra_index_urls=[each.url for each in private if not each.flat],
                find_links=[each.url for each in private if each.flat],
                named=[*(replace(each, explicit=True) for each in private), *explicit],
            )
        last = next((each for each in reversed(general) if not each.flat), None)
        return Indexes(named=[*(replace(it, default=it is last) for it in general), *explicit])

    def _expanded(self, lines: Iterable[str], extras: Iterable[str]) -> list[str]:
        """With the lines of each extra not yet taken. A package may name itself for more."""
        expanded = []
        for line in lines:
            requirement = parse_line(line, self.source)
            is_itself = requirement.name == canonicalize_name(self.name)
            expanded += self._expanded((), requirement.extras) if is_itself else [line]
        by_name = {canonicalize_name(key): each for key, each in self.extras.items()}
        for name in sorted(map(canonicalize_name, extras)):
            if name not in self._taken:
                self._taken.add(name)
                expanded += self._expanded(by_name.get(name, ()), ())
        return expanded

    def _with_urls(self, lines: Iterable[str]) -> Iterator[str]:
        """What comes from git or a folder must not be fetched from an index under its name."""
        holding = [each for each in self.urls if each.only_in in {"", *self._taken}]
        for line in lines:
            requirement = parse_line(line, self.source)
            urls = [each for each in holding if canonicalize_name(each.package) == requirement.name]
            if not urls:
                yield line
                continue
            own = str(requirement.marker or "")
            named = f"{requirement.name}[{','.join(sorted(requirement.extras))}]"
            for url in urls:
                marker = all_of([own, url.marker])
                yield f"{named} @ {url.place}" + (f" ; {marker}" if marker else "")
            if all(each.marker for each in urls):
                requirement.marker = Marker(all_of([own, none_of(each.marker for each in urls)]))
                yield str(requirement)


def undeclared(package: str, index: str, where: str) -> UsageError:
    what = f"{package} is tied to the index '{safe_name(index)}'"
    return UsageError(f"{where}: {what}, which is not declared.")


def _is_tensorflow(line: str) -> bool:
    return bool(TENSORFLOW_NAME.fullmatch(_name_in(line)))


def _name_in(line: str) -> str:
    try:
        return canonicalize_name(Requirement(line).name)
    except InvalidRequirement:
        return ""
