"""A run's report for a terminal: the grids, what needs attention, and the totals."""

import shlex
from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from harness import logs
from harness.outcomes import Outcome
from harness.reports import differences, grid, layout
from harness.results import words
from harness.results.gate import GatedReport
from harness.results.history import series_of
from harness.results.records import Report, Result

_MOST_FINDINGS = 20
_MOST_TURNS = 100


def print_grids(out: Console, results: Sequence[Result]) -> None:
    results, left_out = layout.abridged(results)
    for each in layout.grids(results):
        if any(
            result.outcome is not Outcome.SKIP
            for name in each.rows
            for result in each.results(name)
        ):
            for line in grid.draw(each, out.width):
                out.print(line)
            out.print()
    if left_out:
        out.print(Text(f"{left_out}\n", "dim"))


def print_report(out: Console, report: Report) -> None:
    """Against a baseline, what is new takes the place of what needs attention."""
    print_grids(out, report.results)
    for line in words.broken_installs(report):
        out.print(Text(line, "red"))
    findings = [result for result in report.results if needs_attention(result)]
    if isinstance(report, GatedReport):
        differences.print_differences(out, report.baseline)
    else:
        findings = _print_turns(out, report.results, findings)
        _print_findings(out, findings)
    for line in words.summary(report.results):
        out.print(line)
    ran = [result for result in report.results if result.attempts]
    if example := next(iter(findings or [result for result in ran if result.message] or ran), None):
        out.print(Text(f"Run {logs.one_line(report.run.id)}. {how_to_show(example)}", "dim"))
    if isinstance(report, GatedReport):
        out.print(f"\nAgainst {report.baseline.before}: ", end="")
        differences.print_answer(out, report.baseline)
        if refresh := differences.how_to_refresh(report):
            out.print(refresh)
    else:
        for line in report.incomplete:
            out.print(Text(line, "bold red"))


def _print_findings(out: Console, findings: Sequence[Result]) -> None:
    for result in findings[:_MOST_FINDINGS]:
        mark = "!" if result.surprise else "~" if result.flaky else "-"
        _print_result(
            out, result, f"{mark} {result.name} on {words.place(result)}: {words.finding(result)}"
        )
    if len(findings) > _MOST_FINDINGS:
        out.print(f"... and {len(findings) - _MOST_FINDINGS} more.")
    if findings:
        out.print()


def _print_turns(out: Console, results: Sequence[Result], findings: list[Result]) -> list[Result]:
    """Tell users' code by the release at which it changed, and return the other findings."""
    told = set()
    turns = []
    for series in series_of(result for result in results if result.expected is None):
        by_release = {result.tensorflow: result for result in series.results}
        turns += [(event, by_release[event.after]) for event in series.events]
        for stretch in series.stretches()[1:]:
            told |= {id(result) for result in stretch if not result.flaky}
    for event, after in turns[:_MOST_TURNS]:
        _print_result(out, after, f"{after.name}: {words.turn_phrase(event, after)}")
    if len(turns) > _MOST_TURNS:
        out.print(f"... and {len(turns) - _MOST_TURNS} more.")
    if told:
        out.print()
    return [result for result in findings if id(result) not in told]


def _print_result(out: Console, result: Result, heading: str) -> None:
    out.print(Text(logs.one_line(heading), grid.STYLES[result.outcome]))
    if result.message:
        out.print(f"    {logs.one_line(result.message, max(out.width - 4, 200))}")


def how_to_show(result: Result) -> str:
    command = shlex.join(["tf-harness", "show", result.name, "--tf", result.tensorflow])
    return logs.printable(f"For a cell's log: {command}")


def needs_attention(result: Result) -> bool:
    """A broken install is told once, not for each of its cells."""
    unexpected_warning = result.expected is None and result.outcome is Outcome.WARN
    return (result.surprise or result.flaky or unexpected_warning) and not result.is_broken_install
