"""What `diff` says, and the gate in the report of a run."""

import collections
import re
from collections.abc import Iterable, Iterator, Sequence

from harness.engine.results import amounts, words
from harness.engine.results.records import Result
from harness.errors import Exit
from harness.lab.comparator import ChangeKind
from harness.lab.pairing import Absence
from harness.logs import gist_of, one_line
from harness.render.document import Document, Item, Items, Line, Section, Table, Tone, Typed
from harness.tools.diff.answer import Change, Diff, EnvironmentChange, NewWarning

_MOST_OF_A_KIND = 50
_MOST_WARNINGS = 20
_ALIKE = 120  # Characters that two warnings must share.
_LABEL_WIDTH = 11
_LONGEST_DETAIL = 300
TONES: dict[str, Tone] = {
    ChangeKind.REGRESSED: Tone.BAD,
    ChangeKind.FIXED: Tone.GOOD,
    ChangeKind.CHANGED: Tone.WARNING,
    ChangeKind.UNKNOWN: Tone.UNKNOWN,
    Absence.LOST: Tone.UNKNOWN,
}


def document(diff: Diff) -> Document:
    regressed = (each.after for each in diff.changes if each.regression)
    command = next((each.command for each in regressed if each and each.command), None)
    return Document(
        command="diff",
        title=f"{diff.before} to {diff.after}",
        opening=f"{diff.before} -> {diff.after}",
        answer=[verdict(diff)],
        totals=[*(Line(each, Tone.WARNING) for each in diff.notes), Line(totals(diff))],
        next_steps=[Typed("To see one again", command)] if command else [],
        evidence=[differences(diff), *map(_packages, diff.environments)],
    )


def differences(diff: Diff) -> Items:
    return Items(list(_differences(diff)), _LABEL_WIDTH)


def _packages(change: EnvironmentChange) -> Section:
    rows = [
        (each.name, each.before or "absent", each.after or "absent") for each in change.packages
    ]
    table = Table(("Package", "Before", "After"), rows, row_format="{} {} -> {}")
    return Section(f"Packages, {change.before} -> {change.after}", [table])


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
