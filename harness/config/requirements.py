"""What a project's files, or a reporter's freeze, ask for. `declarations/` reads each kind."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from harness.config.axes import TENSORFLOW_NAME
from harness.config.column import ProjectRequirements
from harness.config.markers import read_requirement
from harness.errors import UsageError
from harness.logs import one_line


class Standing(Enum):
    """How firmly a line is meant. See the fields of `ProjectRequirements`."""

    REQUIRED = auto()
    CONSTRAINT = auto()
    OPTIONAL = auto()
    LOCKED = auto()


@dataclass
class Requirements:
    requirements: list[str] = field(default_factory=list)
    constraints: list[str] = field(default_factory=list)
    optional: list[str] = field(default_factory=list)
    locked: list[str] = field(default_factory=list)
    tensorflow: list[Requirement] = field(default_factory=list)
    python: str | None = None
    left_out: list[str] = field(default_factory=list)
    indexes: dict[str, str] = field(default_factory=dict)
    is_projects: bool = False
    """A project's own pins must all be met. A freeze is rebuilt as far as it can be."""
    wheels_only: bool = False
    own_extras: set[str] = field(default_factory=set)
    """Those that a line such as `-e .[gpu]` asks of the project itself."""
    files: list[Path] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    """The files, extras and groups that were read, as a person is told of them."""
    unread: str | None = None
    """The file whose dependencies only its build backend can tell, until that has been asked."""
    _settled: dict[str, list[Requirement]] = field(default_factory=dict)

    @property
    def pinned_release(self) -> str | None:
        """As --tf takes it, where `==2.15.*` is 2.15."""
        pins = [pin for requirement in self.tensorflow for pin in requirement.specifier]
        equal = (pin.version.partition("+")[0] for pin in pins if pin.operator == "==")
        return min(equal, key=lambda version: "*" in version, default=None)

    def for_recipes(self) -> ProjectRequirements | None:
        if not (self.requirements or self.constraints or self.optional or self.python):
            return None
        exact = {each for each in (*self.requirements, *self.optional) if _is_exact(each)}
        is_pinned = bool(exact) and exact.issuperset(self.requirements)
        return ProjectRequirements(
            _ordered(self.requirements),
            _ordered(self.constraints),
            _exact(self.pinned_release) if is_pinned and not self.is_projects else None,
            _ordered(set(self.optional).difference(self.requirements)),
            _ordered(self.locked),
            self.python,
            _exact(self.pinned_release) if self.locked else None,
            wheels_only=self.wheels_only,
        )

    def add(self, text: str, where: str, standing: Standing = Standing.REQUIRED) -> None:
        requirement = parse_line(text, where)
        if self._contradicts_earlier(requirement):
            if standing is not Standing.LOCKED:
                self.left_out.append(f"{requirement} ({where}), which an earlier pin contradicts")
        elif TENSORFLOW_NAME.fullmatch(requirement.name):
            self.tensorflow.append(requirement)
        elif requirement.url:
            self.left_out.append(f"{requirement.name} ({where}), which comes from a URL or a path")
        else:
            lists = {
                Standing.REQUIRED: self.requirements,
                Standing.CONSTRAINT: self.constraints,
                Standing.OPTIONAL: self.optional,
                Standing.LOCKED: self.locked,
            }
            lists[standing].append(str(requirement))

    def allow_python(self, specifier: object, where: str) -> None:
        """The first file that says which Pythons it takes is believed."""
        try:
            self.python = self.python or str(SpecifierSet(str(specifier or ""))) or None
        except InvalidSpecifier:
            self.left_out.append(f"the Python '{specifier}' ({where}), which is no version range")

    def settle(self) -> None:
        """What has been read outranks what follows, since a project's files drift apart."""
        self._settled = {}
        listed = map(Requirement, (*self.requirements, *self.optional, *self.locked))
        for each in (*listed, *self.tensorflow):
            self._settled.setdefault(each.name, []).append(each)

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
    except InvalidRequirement:
        what = "" if "/" in text else f"'{one_line(text, 60)}' is "  # A URL may hold a password.
        raise UsageError(f"{where}: {what}not a requirement. Write it as numpy==1.26.4.") from None


def exact_version(specifier: SpecifierSet) -> str | None:
    pins = (each.version for each in specifier if each.operator == "==")
    return next((pin.partition("+")[0] for pin in pins if "*" not in pin), None)


def _is_exact(line: str) -> bool:
    return "==" in line and "*" not in line


def _ordered(lines: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(lines)))


def _exact(release: str | None) -> str | None:
    return None if "*" in (release or "") else release
