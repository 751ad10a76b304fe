"""Say what differs between two runs, in the same words for a terminal, Markdown and the page."""

import collections
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich.console import Console
from rich.text import Text

from harness.engine.results import amounts, words
from harness.engine.results.files import is_file_name
from harness.engine.results.records import Report, Result
from harness.errors import Exit
from harness.lab.comparator import ChangeKind
from harness.lab.pairing import Absence
from harness.logs import gist_of, one_line
from harness.tools.diff.answer import Change, Diff, NewWarning
from harness.tools.diff.gate import GatedReport

_MOST_OF_A_KIND = 50
_MOST_WARNINGS = 20
_ALIKE = 120  # Characters that two warnings must share.
STYLES = {
    "regressed": "red",
    "fixed": "green",
    "improved": "green",
    "changed": "yellow",
    "lost": "magenta",
    "unknown": "magenta",
    "warning": "yellow",
}


@dataclass(frozen=True)
class Difference:
    label: str
    text: str
    details: tuple[str, ...] = ()


def differences(diff: Diff) -> Iterator[Difference]:
    for kind in (ChangeKind.REGRESSED, ChangeKind.FIXED, ChangeKind.CHANGED):
        groups = _alike([change for change in diff.changes if change.kind is kind])
        for first, *others in groups[:_MOST_OF_A_KIND]:
            after = [each.after for each in (first, *others) if each.after and kind != "fixed"]
            said = (after[0].message, words.origin(after)) if after and not first.measured else ()
            details = dict.fromkeys(filter(None, (*said, *first.details)))
            names = words.listed(map(_name, (first, *others)))
            label = (
                "improved"
                if kind is ChangeKind.FIXED and first.details and _both_ended_well(first)
                else kind
            )
            yield Difference(label, f"{names}: {_describe(first)}", tuple(details))
        if more := sum(map(len, groups[_MOST_OF_A_KIND:])):
            yield Difference(kind, f"and {more} more")
    yield from _uncompared([each for each in diff.changes if each.kind is ChangeKind.UNKNOWN])
    changed = {(_name(each), each.measured) for each in diff.changes}
    for cell in diff.measured:
        if ((name := f"{cell.scenario}/{cell.case}"), cell.comparisons) not in changed:
            where = " -> ".join(dict.fromkeys((cell.before, cell.after)))
            yield Difference(
                "same", f"{name} ({where})", tuple(amounts.sentences(cell.comparisons))
            )
    yield from new_warnings(diff.warnings)
    for old, new in dict.fromkeys(filter(None, (e.distributions for e in diff.environments))):
        yield Difference("note", f"TensorFlow comes from {new} now, and came from {old}")


def answer(diff: Diff) -> str:
    if diff.exit_code is Exit.SURPRISE:
        regressed = sum(change.kind is ChangeKind.REGRESSED for change in diff.changes)
        return " ".join([f"{words.count(regressed, 'regression')}.", *gaps(diff)])
    return " ".join(["No full answer.", *gaps(diff)]) if diff.exit_code else "No regression."


def gaps(diff: Diff) -> list[str]:
    """Why a regression could be missing from it, in sentences."""
    lines = list(diff.incomplete)
    hiding = [change for change in diff.changes if change.gap]
    if ran := [change for change in hiding if _both_ended_well(change)]:
        what = "measurements" if ran[0].measured else "output"
        lines.append(f"The {what} of {words.listed(map(_name, ran))} could not be compared.")
        hiding = [change for change in hiding if change not in ran]
    if unseen := [_name(c) for c in hiding if c.before and c.before.outcome.has_ended_well]:
        cells = words.count(len(unseen), "cell")
        lines.append(f"{cells} passed before and did not run now: {words.listed(unseen)}.")
    if errors := len(hiding) - len(unseen):
        lines.append(f"{words.count(errors, 'cell')} had an error, before or now.")
    return lines if lines or diff.has_compared else ["No cell could be compared."]


def alerts(report: Report) -> list[str]:
    """What every report of a run must say, since without it the results could pass for whole."""
    if isinstance(report, GatedReport):
        return gaps(report.baseline)
    return [*report.incomplete, *report.unknown_quantities]


def totals(diff: Diff) -> str:
    counts = collections.Counter(_label(change) for change in diff.changes)
    shown = [*ChangeKind, *(absence for absence in Absence if counts[absence])]
    return (
        ", ".join(f"{counts[label]} {label}" for label in shown) + f", {diff.unchanged} the same."
    )


def how_to_refresh(report: GatedReport) -> str | None:
    """Unless there is nothing to accept, or the run is not fit to be a baseline."""
    diff = report.baseline
    has_news = diff.warnings or any(
        not (each.before and each.after and each.before.outcome is each.after.outcome)
        or each.kind is not ChangeKind.UNKNOWN
        for each in diff.changes
    )
    if not has_news or not report.is_answered() or report.run.shard:
        return None
    file = diff.before if is_file_name(diff.before) else "baseline.json"
    command = shlex.join(["tf-harness", "report", report.run.id, "--write-baseline", file])
    return f"To accept this run as the baseline: {command}"


def print_differences(out: Console, diff: Diff) -> None:
    for each in differences(diff):
        label = (f"{each.label:<11}", STYLES.get(each.label, "dim"))
        out.print(Text.assemble(label, one_line(each.text)))
        for detail in each.details:
            out.print(f"{'':11}{one_line(detail, 200)}")


def print_notes(out: Console, notes: Sequence[str], style: str = "yellow") -> None:
    for line in notes:
        out.print(Text(one_line(line, 2000), style))


def print_answer(out: Console, diff: Diff) -> None:
    out.print(totals(diff))
    out.print(Text(one_line(answer(diff), 2000), "bold red" if diff.exit_code else "bold green"))


def print_diff(out: Console, diff: Diff) -> None:
    out.print(Text(one_line(f"{diff.before} -> {diff.after}"), "bold"))
    print_differences(out, diff)
    for environment in diff.environments:
        out.print(Text(f"\nPackages, {environment.before} -> {environment.after}", "bold"))
        for each in environment.packages:
            out.print(f"  {each.name} {each.before or 'absent'} -> {each.after or 'absent'}")
    out.print()
    print_notes(out, diff.notes)
    print_answer(out, diff)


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


def _uncompared(changes: Sequence[Change]) -> Iterator[Difference]:
    """A line for each reason, with what could hide a failure first."""
    groups: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for change in sorted(changes, key=lambda change: not change.gap):
        whys = (_why(change.before, "before"), _why(change.after, "after"))
        reasons = change.details if change.absence else (*filter(None, whys), *change.details)
        apart = reasons if _both_ended_well(change) else (", ".join(reasons),)
        groups.setdefault((_label(change), apart), []).append(_name(change))
    for (label, reasons), names in list(groups.items())[:_MOST_OF_A_KIND]:
        yield Difference(label, words.listed(names), tuple(filter(None, reasons)))
    if more := sum(map(len, list(groups.values())[_MOST_OF_A_KIND:])):
        yield Difference(ChangeKind.UNKNOWN, f"and {more} more")


def new_warnings(warnings: Sequence[NewWarning]) -> Iterator[Difference]:
    """Those that differ only in quoted names, such as a layer's, share a line."""
    groups: dict[str, list[NewWarning]] = {}
    for warning in warnings:
        plain = re.sub(r"'[^']*'|\([^)]*\)", "", gist_of(warning.text))
        groups.setdefault(plain[:_ALIKE], []).append(warning)
    for first, *alike in list(groups.values())[:_MOST_WARNINGS]:
        cells = words.listed([cell for each in (first, *alike) for cell in each.cells], named=1)
        others = f", with {len(alike)} like it," if alike else ""
        yield Difference("warning", one_line(first.text, 200), (f"new{others} in {cells}",))
    if len(groups) > _MOST_WARNINGS:
        yield Difference("warning", f"and {len(groups) - _MOST_WARNINGS} more that are new")


def _why(side: Result | None, when: str) -> str | None:
    if side is None:
        return f"not run {when}"
    reason = f" ({side.reason})" if side.reason else ""
    return None if side.outcome.is_verdict else f"{side.outcome} {when}{reason}"


def _label(change: Change) -> str:
    return (change.absence if change.kind is ChangeKind.UNKNOWN else None) or change.kind


def _name(change: Change) -> str:
    return f"{change.scenario}/{change.case}"
