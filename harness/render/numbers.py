"""What a run says of numbers: the metrics that its commands report, and what it measured."""

import collections
from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.text import Text

from harness import logs
from harness.engine.results import amounts, words
from harness.engine.results.measured import Shift
from harness.engine.results.records import Result
from harness.render import layout

_MOST_METRICS = 20


def print_metrics(out: Console, results: Sequence[Result]) -> None:
    """Of the users' commands. Those of a single test are left to `show`."""
    own = [each for each in results if each.metrics and not (each.test or each.expected)]
    for grid in layout.grids(own):
        rows = [
            [
                logs.one_line(f"  {scenario if case == 'script' else case}: {name}", 60),
                *(_value(row.get(release), name) for release in grid.releases),
            ]
            for scenario, cases in grid.rows.items()
            for case, row in cases.items()
            for name in dict.fromkeys(name for each in row.values() for name in each.metrics)
        ]
        table = [[f"Metrics on {grid.place}", *grid.releases], *rows[:_MOST_METRICS]]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        for number, cells in enumerate(table):
            line = "  ".join(cell.ljust(width) for cell, width in zip(cells, widths, strict=True))
            out.print(Text(line.rstrip(), "" if number else "bold"))
        if more := len(rows[_MOST_METRICS:]):
            out.print(Text(f"  and {more} more, which `show` and --json have", "dim"))
        out.print()


def _value(result: Result | None, name: str) -> str:
    return f"{result.metrics[name]:.6g}" if result and name in result.metrics else ""


def steps_in(results: Sequence[Result]) -> Iterator[str]:
    """Each change between two releases of a run, and each larger or smaller import."""
    for result in results:
        for each in (each for each in result.steps if each.shift.is_change):
            where = f"{each.against} to {words.place(result)}"
            yield f"{result.name}, {where}: {amounts.sentence(each)}"


def conclusion(results: Sequence[Result]) -> str | None:
    steps = (each for result in results for each in result.steps if each.judged and each.against)
    counts = collections.Counter(each.shift for each in steps)
    parts = [
        f"{counts[shift]} {shift}".replace("same", "the same") for shift in Shift if counts[shift]
    ]
    return f"From release to release: {', '.join(parts)}." if parts else None
