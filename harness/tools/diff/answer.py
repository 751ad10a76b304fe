"""What `diff` and the gate found, and how they say so. As JSON this is a public format."""

import collections
import functools
import re
from collections.abc import Iterable, Iterator, Sequence

from harness.engine.results import amounts, words
from harness.engine.results.measured import Comparison
from harness.engine.results.record import FORMAT, Record
from harness.engine.results.records import Report, Result
from harness.errors import Exit
from harness.lab.comparator import ChangeKind, Compared
from harness.lab.pairing import Absence
from harness.logs import gist_of, one_line
from harness.render import document as doc
from harness.render.document import Answer, Document, Item, Line, Tone

_MOST_OF_A_KIND = 50
_MOST_WARNINGS = 20
_ALIKE = 120  # Characters that two warnings must share.
_LONGEST_DETAIL = 300
TONES: dict[str, Tone] = {
    ChangeKind.REGRESSED: Tone.BAD,
    ChangeKind.FIXED: Tone.GOOD,
    ChangeKind.CHANGED: Tone.WARNING,
    ChangeKind.UNKNOWN: Tone.UNKNOWN,
    Absence.LOST: Tone.UNKNOWN,
}


class Change(Record):
    scenario: str
    case: str
    kind: ChangeKind
    before: Result | None
    after: Result | None
    details: tuple[str, ...] = ()
    absence: Absence | None = None
    """Why one side has no verdict, where that is known."""
    regression: bool = False
    """It is `regressed`, or a failure that has `changed` its cause."""
    gap: bool = False
    """It could hide a failure."""
    measured: tuple[Comparison, ...] = ()


class MeasuredCell(Record):
    scenario: str
    case: str
    before: str
    after: str
    """The two environments."""
    comparisons: tuple[Comparison, ...]


class NewWarning(Record):
    text: str
    cells: tuple[str, ...]


class PackageChange(Record):
    name: str
    before: str | None
    after: str | None


class EnvironmentChange(Record):
    before: str
    after: str
    packages: tuple[PackageChange, ...]
    distributions: tuple[str, str] | None = None
    """Set when TensorFlow comes from another, such as its CUDA build for want of a CPU wheel."""


class Diff(Answer):
    format: int = FORMAT
    before: str
    after: str
    changes: tuple[Change, ...]
    unchanged: int
    compared: Compared = Compared()
    environments: tuple[EnvironmentChange, ...]
    warnings: tuple[NewWarning, ...] = ()
    measured: tuple[MeasuredCell, ...] = ()
    """Every cell that was measured, whether it changed or not."""
    incomplete: tuple[str, ...] = ()
    """Why a failure could be missing from the changes, in sentences."""
    notes: tuple[str, ...] = ()
    """Those of the two runs, and what was seen of numbers that were not judged."""

    @property
    def has_compared(self) -> bool:
        kinds = {change.kind for change in self.changes}
        return bool(self.unchanged or kinds - {ChangeKind.UNKNOWN})

    @property
    def exit_code(self) -> Exit:
        if any(change.regression for change in self.changes):
            return Exit.SURPRISE
        has_gap = self.incomplete or any(change.gap for change in self.changes)
        return Exit.OK if self.has_compared and not has_gap else Exit.NO_ANSWER

    def document(self) -> Document:
        regressed = (each.after for each in self.changes if each.regression)
        command = next((each.command for each in regressed if each and each.command), None)
        sides = Line(f"{self.before} -> {self.after}", is_bold=True)
        return Document(
            command="diff",
            title=f"{self.before} to {self.after}",
            answer=[verdict(self)],
            totals=[*(Line(each, Tone.WARNING) for each in self.notes), Line(totals(self))],
            next_steps=[doc.Typed("To see one again", command)] if command else [],
            evidence=[
                doc.Only(doc.Medium.TERMINAL, [sides]),
                differences(self),
                *map(_packages, self.environments),
            ],
        )


class GatedReport(Report):
    baseline: Diff

    def exit_code(self, *, no_skips: bool = False) -> Exit:
        return self.baseline.exit_code or (
            Exit.OK if self.is_answered(no_skips=no_skips) else Exit.NO_ANSWER
        )

    @functools.cached_property
    def as_shown(self) -> "GatedReport":
        """For people and for JUnit, the surprises are the regressions."""
        regressed = {
            (change.after.name, change.after.column): "; ".join(change.details)
            for change in self.baseline.changes
            if change.regression and change.after
        }
        results = [
            result.model_copy(
                update={
                    "surprise": (cell := (result.name, result.column)) in regressed,
                    "message": regressed.get(cell) or result.message,
                }
            )
            for result in self.results
        ]
        return self.model_copy(update={"results": tuple(results)})


def differences(diff: Diff) -> doc.Items:
    return doc.Items(list(_differences(diff)))


def _packages(change: EnvironmentChange) -> doc.Section:
    rows = [
        (each.name, each.before or "absent", each.after or "absent") for each in change.packages
    ]
    table = doc.Table(("Package", "Before", "After"), rows)
    return doc.Section(f"Packages, {change.before} -> {change.after}", [table])


def _item(label: str, text: str, details: Iterable[str] = (), tone: Tone | None = None) -> Item:
    shortened = [one_line(each, _LONGEST_DETAIL) for each in details]
    return Item(one_line(text), shortened, label, tone or TONES.get(label, Tone.QUIET))


def _differences(diff: Diff) -> Iterator[Item]:
    for kind in (ChangeKind.REGRESSED, ChangeKind.FIXED, ChangeKind.CHANGED):
        groups = _alike([change for change in diff.changes if change.kind is kind])
        for first, *others in groups[:_MOST_OF_A_KIND]:
            after = [
                each.after
                for each in (first, *others)
                if each.after and kind is not ChangeKind.FIXED
            ]
            said = (after[0].message, words.origin(after)) if after and not first.measured else ()
            details = dict.fromkeys(filter(None, (*said, _old_cause(first), *first.details)))
            names = words.listed(map(_name, (first, *others)))
            label = (
                "improved"
                if kind is ChangeKind.FIXED and first.details and _both_ended_well(first)
                else kind
            )
            tone = Tone.BAD if first.regression else TONES[kind]
            yield _item(label, f"{names}: {_describe(first)}", details, tone)
        if more := sum(map(len, groups[_MOST_OF_A_KIND:])):
            yield _item(kind, f"and {more} more")
    yield from _uncompared([each for each in diff.changes if each.kind is ChangeKind.UNKNOWN])
    changed = {(_name(each), each.measured) for each in diff.changes}
    for cell in diff.measured:
        if ((name := f"{cell.scenario}/{cell.case}"), cell.comparisons) not in changed:
            where = " -> ".join(dict.fromkeys((cell.before, cell.after)))
            yield _item("same", f"{name} ({where})", amounts.sentences(cell.comparisons))
    yield from new_warnings(diff.warnings)
    for old, new in dict.fromkeys(filter(None, (e.distributions for e in diff.environments))):
        yield _item("note", f"TensorFlow comes from {new} now, and came from {old}")


def _old_cause(change: Change) -> str | None:
    old = change.before
    if not (change.kind is ChangeKind.CHANGED and change.regression and old and old.message):
        return None
    return f"before: {old.message}" + (f", at {old.location}" if old.location else "")


def verdict(diff: Diff) -> Line:
    said = f"{_verdict(diff)} {diff.compared.sentence}" if diff.has_compared else _verdict(diff)
    return Line(said, Tone.BAD if diff.exit_code else Tone.GOOD, is_bold=True)


def _verdict(diff: Diff) -> str:
    if diff.exit_code is Exit.SURPRISE:
        regressed = sum(change.regression for change in diff.changes)
        return " ".join([f"{words.count(regressed, 'regression')}.", *gaps(diff)])
    return " ".join(["No full answer.", *gaps(diff)]) if diff.exit_code else "No regression."


def gaps(diff: Diff) -> list[str]:
    """Why a regression could be missing from it, in sentences."""
    lines = list(diff.incomplete)
    hiding = [change for change in diff.changes if change.gap]
    if ran := [change for change in hiding if _both_ended_well(change)]:
        what = "measurements" if ran[0].measured else "numbers or output"
        lines.append(f"The {what} of {words.listed(map(_name, ran))} could not be compared.")
        hiding = [change for change in hiding if change not in ran]
    if unseen := [_name(c) for c in hiding if c.before and c.before.outcome.has_ended_well]:
        cells = words.count(len(unseen), "cell")
        lines.append(f"{cells} passed before and did not run now: {words.listed(unseen)}.")
    if errors := len(hiding) - len(unseen):
        lines.append(f"{words.count(errors, 'cell')} had an error, before or now.")
    return lines if lines or diff.has_compared else ["No cell could be compared."]


def totals(diff: Diff) -> str:
    counts = collections.Counter(_label(change) for change in diff.changes)
    shown = [*ChangeKind, *(absence for absence in Absence if counts[absence])]
    kinds = ", ".join(f"{counts[label]} {label}" for label in shown)
    return f"{kinds}, {diff.unchanged} the same."


def _both_ended_well(change: Change) -> bool:
    return all(side and side.outcome.has_ended_well for side in (change.before, change.after))


def _alike(changes: Sequence[Change]) -> list[list[Change]]:
    """Cells that changed in the same way, for the same cause."""
    groups: dict[object, list[Change]] = {}
    for change in changes:
        said = next((side for side in (change.after, change.before) if side and side.message), None)
        key = (_describe(change), change.details, said.cause_key) if said else id(change)
        groups.setdefault(key, []).append(change)
    return list(groups.values())


def _describe(change: Change) -> str:
    sides = [side for side in (change.before, change.after) if side]
    where = " -> ".join(dict.fromkeys(map(words.place, sides)))
    stand_ins = "".join(f", with {name}" for name in words.emulations(sides))
    if change.measured:
        return where + stand_ins
    before, after = (
        words.got(side) if side else "absent" for side in (change.before, change.after)
    )
    return f"{before} -> {after} ({where}{stand_ins})"


def _uncompared(changes: Sequence[Change]) -> Iterator[Item]:
    """A line for each reason, with what could hide a failure first."""
    groups: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for change in sorted(changes, key=lambda change: not change.gap):
        whys = (_why(change.before, "before"), _why(change.after, "after"))
        reasons = change.details if change.absence else (*filter(None, whys), *change.details)
        apart = reasons if _both_ended_well(change) else (", ".join(reasons),)
        groups.setdefault((_label(change), apart), []).append(_name(change))
    for (label, reasons), names in list(groups.items())[:_MOST_OF_A_KIND]:
        yield _item(label, words.listed(names), filter(None, reasons))
    if more := sum(map(len, list(groups.values())[_MOST_OF_A_KIND:])):
        yield _item(ChangeKind.UNKNOWN, f"and {more} more")


def new_warnings(warnings: Sequence[NewWarning]) -> Iterator[Item]:
    """Those that differ only in quoted names, such as a layer's, share a line."""
    groups: dict[str, list[NewWarning]] = {}
    for warning in warnings:
        plain = re.sub(r"'[^']*'|\([^)]*\)", "", gist_of(warning.text))
        groups.setdefault(plain[:_ALIKE], []).append(warning)
    for first, *alike in list(groups.values())[:_MOST_WARNINGS]:
        cells = words.listed([cell for each in (first, *alike) for cell in each.cells], named=1)
        others = f", with {len(alike)} like it," if alike else ""
        yield _item("warning", one_line(first.text, 200), [f"new{others} in {cells}"], Tone.WARNING)
    if len(groups) > _MOST_WARNINGS:
        yield _item("warning", f"and {len(groups) - _MOST_WARNINGS} more that are new")


def _why(side: Result | None, when: str) -> str | None:
    if side is None:
        return f"not run {when}"
    reason = f" ({side.reason})" if side.reason else ""
    return None if side.outcome.is_verdict else f"{side.outcome} {when}{reason}"


def _label(change: Change) -> str:
    return (change.absence if change.kind is ChangeKind.UNKNOWN else None) or change.kind


def _name(change: Change) -> str:
    return f"{change.scenario}/{change.case}"
