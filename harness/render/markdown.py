"""Markdown, for an issue or a CI summary."""

from collections.abc import Iterable, Iterator

from harness.engine.planning.plan import Plan
from harness.engine.results import words
from harness.engine.results.outputs import MARKDOWN_MARK
from harness.engine.results.records import Report, by_cause
from harness.engine.results.trends import across_releases
from harness.render import charts, differences, grid, layout
from harness.render.conclusions import conclusions
from harness.render.escaping import escaped
from harness.render.plan import state, totals
from harness.render.terminal import findings_in
from harness.tools.diff.answer import Diff
from harness.tools.diff.gate import GatedReport

_MOST_FINDINGS = 100


def report_markdown(report: Report) -> str:
    lines = [MARKDOWN_MARK, f"## tf-harness run {escaped(report.run.id)}", ""]
    lines += _in_bold(report.run.notes)
    if isinstance(report, GatedReport):
        lines += [
            f"Against {escaped(report.baseline.before)}:",
            "",
            *_differences(report.baseline),
            "",
        ]
    else:
        lines += _in_bold(differences.alerts(report))
    lines += [
        f"- {escaped(line)}"
        for line in (*words.summary(report.results), *words.broken_installs(report))
    ]
    if findings := findings_in(report):
        rows = [
            (
                words.listed(each.name for each in group),
                words.listed(map(words.place, group)),
                words.finding(group[0]),
                "; ".join(filter(None, (group[0].message, words.origin(group)))),
            )
            for group in by_cause(findings)
        ]
        lines += [
            "",
            "### Needs attention",
            "",
            *table(("Case", "Where", "Result", "Message"), rows[:_MOST_FINDINGS]),
        ]
        lines += ["", f"And {len(rows) - _MOST_FINDINGS} more."] * (len(rows) > _MOST_FINDINGS)
    for found in conclusions(report):
        lines += ["", f"### {escaped(f'{found.scenario}: {found.title}')}", ""]
        lines += [f"- **{label}** {escaped(text)}" for label, text in found.lines]
    drawn, left_out = layout.abridged(report.results)
    for each in layout.grids(drawn):
        cases = [
            (f"{scenario}/{case}" + " (workaround)" * layout.is_workaround(row), row)
            for scenario, cases in each.rows.items()
            for case, row in cases.items()
        ]
        if not each.is_skipped:
            cells = [
                (
                    name,
                    *(
                        grid.word(row[tf]) + grid.marks(row[tf]) if tf in row else ""
                        for tf in each.releases
                    ),
                )
                for name, row in cases
            ]
            lines += ["", f"### {escaped(each.title)}", "", *table(("Case", *each.releases), cells)]
    for drawing in map(charts.chart, across_releases(report.results)):
        points = [(row.label, row.value, row.interval, row.mark) for row in drawing.rows]
        lines += ["", f"### {escaped(drawing.title)}", ""]
        lines += table(("Release", "Value", "Interval", "Step"), points)
    lines += ["", left_out] if left_out else []
    lines += ["", escaped(", ".join(f"{mark} {meaning}" for mark, meaning in grid.MARKS.items()))]
    return "\n".join(lines) + "\n"


def diff_markdown(diff: Diff) -> str:
    lines = [MARKDOWN_MARK, f"## {escaped(diff.before)} to {escaped(diff.after)}", ""]
    lines += [*_in_bold(diff.notes), *_differences(diff)]
    for environment in diff.environments:
        rows = [
            (each.name, each.before or "absent", each.after or "absent")
            for each in environment.packages
        ]
        lines += ["", *table(("Package", environment.before, environment.after), rows)]
    return "\n".join(lines) + "\n"


def plan_markdown(plan: Plan, *, prepared: bool) -> str:
    rows = [
        (each.environment, each.device, str(each.cells), state(each)) for each in plan.environments
    ]
    lines = table(("Environment", "Device", "Cells", "State"), rows)
    return "\n".join([MARKDOWN_MARK, escaped(totals(plan, prepared=prepared)), "", *lines]) + "\n"


def _in_bold(sentences: Iterable[str]) -> list[str]:
    return [line for each in sentences for line in (f"**{escaped(each)}**", "")]


def _differences(diff: Diff) -> Iterator[str]:
    yield from (f"**{escaped(differences.answer(diff))}** {differences.totals(diff)}", "")
    for each in differences.differences(diff):
        yield f"- **{each.label}** {escaped('; '.join((each.text, *each.details)))}"


def table(heading: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> Iterator[str]:
    yield _row(heading)
    yield "|" + "---|" * len(heading)
    yield from map(_row, rows)


def _row(cells: tuple[str, ...]) -> str:
    return f"| {' | '.join(map(escaped, cells))} |"
