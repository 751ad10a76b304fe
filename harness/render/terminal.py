"""A run's report for a terminal: the grids, what needs attention, and the totals."""

import shlex
from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from harness import logs
from harness.engine.results import words
from harness.engine.results.records import Report, Result, by_cause, without_echoes
from harness.engine.results.trends import across_releases
from harness.lab.history import series_of, turn_phrase
from harness.outcomes import Outcome
from harness.render import charts, differences, grid, layout, numbers
from harness.render.conclusions import conclusions
from harness.render.console import print_labelled
from harness.tools.diff.gate import GatedReport

_MOST_FINDINGS = 20
_MOST_TURNS = 100
_LABELS = 18


def print_grids(out: Console, results: Sequence[Result]) -> None:
    results, left_out = layout.abridged(results)
    for each in layout.grids(results):
        if not each.is_skipped:
            for line in grid.draw(each, out.width):
                out.print(line)
            out.print()
    if left_out:
        out.print(Text(f"{left_out}\n", "dim"))


def print_report(out: Console, report: Report) -> None:
    """Against a baseline, what is new takes the place of what needs attention."""
    print_grids(out, report.results)
    numbers.print_metrics(out, report.results)
    charts.print_trends(out, across_releases(report.results))
    _print_conclusions(out, report)
    for line in words.broken_installs(report):
        out.print(Text(line, "red"))
    findings = [each for each in findings_in(report) if not each.is_told_by_steps]
    if isinstance(report, GatedReport):
        differences.print_differences(out, report.baseline)
    else:
        findings = _print_turns(out, report.results, findings)
        _print_findings(out, findings)
    for line in numbers.steps_in(report.results):
        out.print(logs.one_line(line))
    for line in filter(None, (numbers.conclusion(report.results), *words.summary(report.results))):
        out.print(line)
    ran = [result for result in report.results if result.attempts]
    notable = sorted((each for each in ran if each.message), key=lambda each: not each.surprise)
    if example := next(iter(findings or notable or ran), None):
        out.print(Text(f"Run {logs.one_line(report.run.id)}. {how_to_show(example)}", "dim"))
    differences.print_notes(out, report.run.notes)
    if isinstance(report, GatedReport):
        out.print(f"\nAgainst {report.baseline.before}: ", end="")
        differences.print_answer(out, report.baseline)
        if refresh := differences.how_to_refresh(report):
            out.print(refresh)
    else:
        differences.print_notes(out, differences.alerts(report), "bold red")


def _print_conclusions(out: Console, report: Report) -> None:
    for each in conclusions(report):
        out.print(Text(logs.one_line(f"{each.scenario}: {each.title}"), "bold"))
        for label, text in each.lines:
            print_labelled(out, f"  {label}".ljust(_LABELS), text, width=out.width)
        out.print()


def _print_findings(out: Console, findings: Sequence[Result]) -> None:
    groups = by_cause(findings)
    for group in groups[:_MOST_FINDINGS]:
        mark = "!" if group[0].surprise else "~" if group[0].flaky else "-"
        where = words.listed(map(words.place, group))
        _print_group(
            out, group, f"{mark} {words.subject(group)} on {where}: {words.finding(group[0])}"
        )
    if more := sum(map(len, groups[_MOST_FINDINGS:])):
        out.print(f"... and {more} more.")
    if findings:
        out.print()


def _print_turns(out: Console, results: Sequence[Result], findings: list[Result]) -> list[Result]:
    """Tell users' code by the release at which it changed, and return the other findings."""
    told = set()
    turns: dict[str, list[Result]] = {}
    for series in series_of(result for result in results if result.expected is None):
        if all(each.is_told_by_steps for each in series.results):
            continue
        by_release = {result.tensorflow: result for result in series.results}
        for event in series.events:
            after = by_release[event.after]
            turns.setdefault(turn_phrase(event, after), []).append(after)
        for stretch in series.stretches()[1:]:
            told |= {id(result) for result in stretch if not result.flaky}
    groups = [
        (phrase, group)
        for phrase, turned in turns.items()
        for group in (
            by_cause(without_echoes(turned)) if any(each.message for each in turned) else [turned]
        )
    ]
    for phrase, group in groups[:_MOST_TURNS]:
        _print_group(out, group, f"{words.subject(group)}: {phrase}")
    if more := sum(len(group) for _, group in groups[_MOST_TURNS:]):
        out.print(f"... and {more} more.")
    if told:
        out.print()
    return [result for result in findings if id(result) not in told]


def _print_group(out: Console, group: Sequence[Result], heading: str) -> None:
    out.print(Text(logs.one_line(heading), grid.STYLES[group[0].outcome]))
    if group[0].message:
        out.print(f"    {logs.one_line(group[0].message, max(out.width - 4, 200))}")
    has_several = len({result.name for result in group}) > 1
    names = words.listed(result.test or result.name for result in group) if has_several else None
    for line in filter(None, (words.origin(group), names)):
        out.print(Text(f"    {logs.one_line(line)}", "dim"))


def how_to_show(result: Result) -> str:
    command = shlex.join(["tf-harness", "show", result.name, "--tf", result.tensorflow])
    return logs.printable(f"For a cell's log: {command}")


def findings_in(report: Report) -> list[Result]:
    return without_echoes(filter(_needs_attention, report.results))


def _needs_attention(result: Result) -> bool:
    """A broken install is told once, not for each of its cells."""
    unexpected_warning = result.expected is None and result.outcome is Outcome.WARN
    is_odd = (result.flaky or unexpected_warning) and not result.is_told_by_steps
    return (result.surprise or is_odd) and not result.is_broken_install
