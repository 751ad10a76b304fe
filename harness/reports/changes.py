"""Print a diff, a history, a bisection or a blame."""

import collections
import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from harness.logs import one_line
from harness.reports import terminal
from harness.results import words
from harness.results.diff import Change, ChangeKind, Diff
from harness.results.history import History, Series
from harness.results.records import Result

if TYPE_CHECKING:
    from harness.searching.bisect import Bisection
    from harness.searching.blame import Blame

_STYLES = {
    ChangeKind.REGRESSED: "red",
    ChangeKind.FIXED: "green",
    ChangeKind.CHANGED: "yellow",
    ChangeKind.UNKNOWN: "magenta",
}


def print_diff(out: Console, diff: Diff) -> None:
    out.print(Text(one_line(f"{diff.before} -> {diff.after}"), "bold"))
    for kind in (ChangeKind.REGRESSED, ChangeKind.FIXED, ChangeKind.CHANGED):
        for change in (change for change in diff.changes if change.kind is kind):
            out.print(Text.assemble((f"{kind:<11}", _STYLES[kind]), one_line(describe(change))))
            said = change.after.message if change.after and kind is not ChangeKind.FIXED else None
            for detail in filter(None, (said, *change.details)):
                out.print(f"{'':11}{one_line(detail, 200)}")
    for reason, names in unknowns(diff).items():
        listed = ", ".join(names[:3]) + f" and {len(names) - 3} more" * (len(names) > 3)
        out.print(
            Text.assemble(
                (f"{ChangeKind.UNKNOWN:<11}", _STYLES[ChangeKind.UNKNOWN]),
                one_line(f"{listed}: {reason}"),
            )
        )
    for environment in diff.environments:
        out.print(
            Text(one_line(f"\nPackages, {environment.before} -> {environment.after}"), "bold")
        )
        for package in environment.packages:
            out.print(
                "  "
                + one_line(
                    f"{package.name} {package.before or 'absent'} -> {package.after or 'absent'}"
                )
            )
    out.print(f"\n{totals(diff)}")


def describe(change: Change) -> str:
    sides = [side for side in (change.before, change.after) if side]
    where = " -> ".join(dict.fromkeys(map(words.place, sides)))
    stand_ins = "".join(f", with {name}" for name in words.emulations(sides))
    outcomes = " -> ".join(map(words.got, sides))
    return f"{change.scenario}/{change.case}: {outcomes} ({where}{stand_ins})"


def unknowns(diff: Diff) -> dict[str, list[str]]:
    def why(side: Result | None, when: str) -> str | None:
        if side is None:
            return f"not run {when}"
        return None if side.outcome.is_verdict else f"{side.outcome} {when} ({side.reason})"

    groups: dict[str, list[str]] = {}
    for change in diff.changes:
        if change.kind is ChangeKind.UNKNOWN:
            reasons = filter(
                None, (why(change.before, "before"), why(change.after, "after"), *change.details)
            )
            groups.setdefault(", ".join(reasons), []).append(f"{change.scenario}/{change.case}")
    return groups


def totals(diff: Diff) -> str:
    counts = collections.Counter(change.kind for change in diff.changes)
    return (
        ", ".join(f"{counts[kind]} {kind}" for kind in ChangeKind) + f", {diff.unchanged} the same."
    )


def print_history(out: Console, history: History) -> None:
    by_source = sorted(history.series, key=lambda series: series.source or "")
    for source, group in itertools.groupby(by_source, lambda series: series.source):
        every = list(group)
        if source:
            out.print(Text(one_line(source), "bold underline"))
        terminal.print_grids(out, [result for series in every for result in series.results])
        stories: dict[str, list[str]] = {}
        several_places = len({series.place for series in every}) > 1
        for series in every:
            if series.events:
                where = f" ({series.place})" if several_places else ""
                stories.setdefault(story(series) + where, []).append(series.case)
        for text, cases in stories.items():
            out.print(Text(one_line(", ".join(cases)), "bold"))
            out.print(f"  {one_line(text, 2000)}")
        if not stories:
            out.print("No outcome changes between the releases that have been run.")
    for drift in history.drifts:
        seen = ", then ".join(
            f"{outcome} (last on {time[:16]})" for outcome, time in drift.last_seen.items()
        )
        out.print(
            Text(one_line(f"Between runs, {drift.case} on {drift.column} gave {seen}."), "yellow")
        )


def story(series: Series) -> str:
    """An event is dated by the first release that was seen to have it."""
    first = series.stretches()[0][0]
    events = [f"{event.turn} in {event.after}" for event in series.events]
    return "; ".join([f"{words.verdict_phrase(first)} on {first.tensorflow}", *events])


def print_bisection(out: Console, bisection: "Bisection") -> None:
    for edge in bisection.boundaries:
        heading = f"{edge.kind.capitalize()} between {edge.before} and {edge.after}"
        out.print(
            Text(
                one_line(f"{heading}: {edge.before_summary} -> {edge.after_summary}"),
                _STYLES[edge.kind],
            )
        )
        if edge.message:
            out.print(f"  {one_line(edge.message, 200)}")
        _print_unknown(out, edge.unknown)
    for version, reason in bisection.stepped_over.items():
        out.print(one_line(f"Stepped over {version}: {reason}"))
    if bisection.note:
        out.print(one_line(bisection.note))
    tried = {probe.environment for probe in bisection.probes}
    confirmed = " Both sides of each boundary were repeated in fresh processes." * bool(
        bisection.boundaries
    )
    out.print(f"{words.count(len(tried), 'release')} tried.{confirmed}")


def print_blame(out: Console, blame: "Blame") -> None:
    if len(blame.packages) > 1:
        out.print("The outcome flips only when these change together:")
    names = {"tensorflow": "TensorFlow itself", "python": "The Python version"}
    for culprit in blame.packages:
        change = f"{culprit.before or 'absent'} -> {culprit.after or 'absent'}"
        out.print(Text(f"{names.get(culprit.name, culprit.name)}: {change}", "bold"))
        _print_unknown(out, culprit.unknown)
    if blame.packages and blame.packages[0].name != "python":
        reverse = {
            True: "Confirmed both ways: undoing this in the second environment flips it back.",
            False: "Undoing this in the second does not flip it back, so there is a further cause.",
            None: "The other direction could not be judged: that mix of packages does not work.",
        }
        out.print(reverse[blame.reverse])
    if blame.note:
        out.print(one_line(blame.note))
    out.print(
        f"{words.count(len({probe.environment for probe in blame.probes}), 'environment')} tried."
    )


def _print_unknown(out: Console, versions: Sequence[str]) -> None:
    if versions:
        out.print(f"  It may be in any of {', '.join(versions)}, which could not be judged.")
