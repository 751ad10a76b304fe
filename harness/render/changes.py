"""Print a history, a bisection or a blame."""

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from harness.engine.results import amounts, words
from harness.engine.results.measured import Comparison
from harness.lab.history import History, Series, event_phrase
from harness.logs import one_line
from harness.render import charts, terminal
from harness.render.differences import STYLES, print_notes

if TYPE_CHECKING:
    from harness.tools.bisect.answer import Bisection, BoundaryRecord
    from harness.tools.blame.answer import Blame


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
    if history.trends:
        out.print()
    charts.print_trends(out, history.trends)
    for drift in history.drifts:
        seen = ", then ".join(
            f"{outcome} (last on {time[:16]})" for outcome, time in drift.last_seen.items()
        )
        out.print(
            Text(one_line(f"Between runs, {drift.case} on {drift.column} gave {seen}."), "yellow")
        )


def story(series: Series) -> str:
    first = series.stretches()[0][0]
    events = map(event_phrase, series.events)
    return "; ".join([f"{words.verdict_phrase(first)} on {first.tensorflow}", *events])


def print_bisection(out: Console, bisection: "Bisection") -> None:
    charts.print_trends(out, bisection.trends)
    for edge in bisection.boundaries:
        kind = "improved" if edge.measured and edge.kind == "fixed" else edge.kind
        heading = f"{kind.capitalize()} between {edge.before} and {edge.after}"
        sides = "" if edge.measured else f": {edge.before_summary} -> {edge.after_summary}"
        out.print(Text(one_line(heading + sides), STYLES[edge.kind]))
        if edge.message:
            out.print(f"  {one_line(edge.message, 200)}")
        _print_measured(out, edge.measured)
        _print_unknown(out, edge.unknown)
        _print_nightlies(out, edge)
    for version, reason in bisection.stepped_over.items():
        out.print(one_line(f"Stepped over {version}: {reason}"))
    if bisection.note:
        out.print(one_line(bisection.note))
        _print_measured(out, bisection.measured, "From end to end, ")
    tried = {probe.environment for probe in bisection.probes}
    confirmed = " Both sides of each boundary were repeated in fresh processes." * bool(
        bisection.boundaries
    )
    out.print(f"{words.count(len(tried), 'release')} tried.{confirmed}")
    _print_gaps(out, bisection.incomplete)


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
    _print_measured(out, blame.measured, "From end to end, ")
    out.print(
        f"{words.count(len({probe.environment for probe in blame.probes}), 'environment')} tried."
    )
    _print_gaps(out, blame.incomplete)


def _print_gaps(out: Console, gaps: Sequence[str]) -> None:
    if gaps:
        print_notes(out, ["No full answer.", *gaps], "bold red")


def _print_measured(out: Console, comparisons: Sequence[Comparison], start: str = "  ") -> None:
    for line in amounts.sentences(comparisons):
        out.print(start + one_line(line))


def _print_unknown(out: Console, versions: Sequence[str]) -> None:
    if versions:
        out.print(f"  It may be in any of {', '.join(versions)}, which could not be judged.")


def _print_nightlies(out: Console, edge: "BoundaryRecord") -> None:
    if edge.commits:
        out.print(f"  Commits {edge.commits[0]} to {edge.commits[1]}: {edge.compare}")
    if edge.keras and edge.keras[0] == edge.keras[1]:
        out.print(f"  Keras did not move: both have {edge.keras[0]}.")
    elif edge.keras:
        out.print(f"  Keras moved too, from {edge.keras[0]} to {edge.keras[1]}. To tell which:")
        out.print(f"  tf-harness blame TARGET --from {edge.before} --to {edge.after}")
