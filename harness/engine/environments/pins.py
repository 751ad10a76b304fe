"""Find the fewest of a project's pins that must give way for a resolution to exist."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from harness.engine.config.requirements import Standing, exact_version
from harness.errors import Fault


@dataclass(frozen=True)
class Reason:
    """Why a pin cannot stay as it is written."""

    text: str = ""
    cannot_be_had: bool = False
    """It cannot be installed here with any release."""
    fits: str | None = None
    """The releases that its package asks for, as a specifier."""


@dataclass(frozen=True)
class Pin:
    """A line of the project's, and what is left of it."""

    written: str
    standing: Standing
    line: str | None
    reason: Reason = Reason()

    @property
    def name(self) -> str:
        return Requirement(self.written).name

    @property
    def has_moved(self) -> bool:
        return self.line != self.written

    @property
    def is_exact(self) -> bool:
        return bool(self.line and exact_version(Requirement(self.line).specifier))

    @property
    def installs(self) -> bool:
        """The others only limit a package that something else brings in."""
        return self.standing in (Standing.REQUIRED, Standing.OPTIONAL)

    def freed(self, reason: Reason) -> "Pin":
        """Any version will do."""
        line = _limited_to(self.written, "") if self.installs else None
        return replace(self, line=line, reason=reason)

    def relaxed(self) -> "Pin":
        """One step on: without its upper limit, then in any version, then left out."""
        if self.line is None or not self.installs:
            return replace(self, line=None)
        floors = [
            f">={each.version.removesuffix('.*').partition('+')[0]}"
            for each in Requirement(self.line).specifier
            if each.operator in ("==", "~=", ">=", ">")
        ]
        steps = (_limited_to(self.line, ",".join(floors)), _limited_to(self.line, ""))
        return replace(self, line=next((step for step in steps if step != self.line), None))


Conflict = Callable[[Sequence[Pin]], str | None]
"""The resolver's explanation of why the pins cannot be met, or None if they can."""


def relax(pins: Sequence[Pin], conflict: Conflict) -> list[Pin]:
    """A resolver names one conflict at a time, with bystanders. Those are put back at the end."""
    relaxed = list(pins)
    while why := conflict(relaxed):
        named = {pin for pin in named_in(why, relaxed) if pin.line}
        if not named:
            raise Fault(why)
        limiting = {pin for pin in named if Requirement(pin.line or "").specifier} or named
        yielding = {pin for pin in limiting if pin.standing is Standing.LOCKED} or limiting
        relaxed = [pin.relaxed() if pin in yielding else pin for pin in relaxed]
    firmest_first = sorted(
        range(len(pins)), key=lambda at: (bool(relaxed[at].line), pins[at].standing.value)
    )
    for at in (at for at in firmest_first if relaxed[at] != pins[at]):
        step, reason = pins[at], None
        while step.line != relaxed[at].line and (
            why := conflict([*relaxed[:at], step, *relaxed[at + 1 :]])
        ):
            step, reason = step.relaxed(), reason or _reason(step.name, why)
        relaxed[at] = replace(step, reason=reason or step.reason)
    return relaxed


def suspects_first(conflict: Conflict, suspects: Iterable[str]) -> Conflict:
    """A conflict among a few pins is one among all, and is found in a fraction of the time."""
    names = set(suspects)

    def quicker(pins: Sequence[Pin]) -> str | None:
        few = [pin for pin in pins if pin.name in names]
        why = (conflict(few) if 0 < len(few) < len(pins) / 2 else None) or conflict(pins)
        names.update(pin.name for pin in named_in(why or "", pins))
        return why

    return quicker


def names_in(explanation: str) -> set[str]:
    return set(re.findall(r"[a-z0-9](?:[a-z0-9-]*[a-z0-9])?", explanation))


def named_in(explanation: str, pins: Iterable[Pin]) -> list[Pin]:
    """A failed build quotes a compiler, whose words may be any package's name."""
    if failed := re.search(r"Failed to build `([^`]+)`", explanation):
        needed_by = re.findall(r"(?:because|which depends on) `([^`]+)`", explanation)
        explanation = " ".join([failed[1], *needed_by])
    names = names_in(explanation)
    return [pin for pin in pins if pin.name in names]


def _limited_to(line: str, specifier: str) -> str:
    requirement = Requirement(line)
    requirement.specifier = SpecifierSet(specifier)
    return str(requirement)


def _reason(name: str, explanation: str) -> Reason:
    if "Failed to build" in explanation:
        return Reason("it cannot be built", cannot_be_had=True)
    if "no usable wheels" in explanation:
        return Reason("it has no wheel, and is not to be built from source", cannot_be_had=True)
    text = re.sub(r"\{[^}]*\}", "", explanation)  # A marker.
    own, limit = re.escape(name), r"[<>=!~]\S*[\w*]"
    if needs := re.search(rf"(\S+) depends on (?:\S+ and )?({own}{limit})", text):
        return Reason(f"{needs[1]} needs {needs[2]}")
    if needs := re.search(rf"(?<![\w-]){own}(?:{limit})? depends? on ([\w-]+{limit})", text):
        release = re.match(r"tensorflow([<>=][^;]+)", needs[1])
        return Reason(f"it needs {needs[1]}", fits=release[1] if release else None)
    if re.search(rf"no versions? of {own}|{own}\S* (was not found|has no )", text):
        return Reason("the index lacks it for this Python and platform", cannot_be_had=True)
    return Reason("it conflicts with the release's own dependencies")
