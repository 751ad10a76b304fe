"""What a run says of each scenario over the releases: its regressions, and what works around it."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from packaging.version import Version

from harness.engine.results.gaps import gap_between, spans
from harness.engine.results.records import Result
from harness.lab.history import Series, series_of
from harness.outcomes import Outcome, Role


@dataclass(frozen=True)
class Tick:
    """A place on the axis: a release of the run, or the minors between two that it left out."""

    label: str
    is_gap: bool = False


@dataclass(frozen=True)
class Timeline:
    """Cases that tell the same story share one."""

    cases: list[str]
    series: Series

    def bars(self, ticks: Sequence[Tick]) -> list[tuple[Result | None, int]]:
        """Neighbours that say the same, with their number. None is where nothing is known."""
        judged = {each.tensorflow: each for each in self.series.results if each.outcome.is_verdict}
        along = (judged.get(tick.label) for tick in ticks)
        runs = (list(run) for _, run in itertools.groupby(along, lambda r: r and r.signature))
        return [(run[0], len(run)) for run in runs]


@dataclass(frozen=True)
class WorkaroundRow:
    case: str
    place: str
    holds: str
    fails: str


def timelines(results: Sequence[Result]) -> list[Timeline]:
    """Of the reproductions whose outcome changes."""
    stories: dict[object, Timeline] = {}
    for series in series_of(result for result in results if result.role is Role.REPRODUCTION):
        judged = [result for result in series.results if result.outcome.is_verdict]
        if series.events and not all(result.is_told_by_steps for result in judged):
            story = (series.place, *((result.tensorflow, result.signature) for result in judged))
            stories.setdefault(story, Timeline([], series)).cases.append(series.case)
    return list(stories.values())


def axis(lines: Sequence[Timeline]) -> Iterator[Tick]:
    """The one that the timelines share."""
    releases = sorted({r.tensorflow for line in lines for r in line.series.results}, key=Version)
    yield from map(Tick, releases[:1])
    for before, after in itertools.pairwise(releases):
        if gap := gap_between(before, after):
            yield Tick(gap, is_gap=True)
        yield Tick(after)


def workarounds(results: Sequence[Result]) -> list[WorkaroundRow]:
    found = []
    for series in series_of(result for result in results if result.role is Role.WORKAROUND):
        among = [result.tensorflow for result in series.results]
        judged = [result for result in series.results if result.outcome.is_verdict]
        holds = [result.tensorflow for result in judged if result.outcome is Outcome.PASS]
        fails = [result.tensorflow for result in judged if result.outcome is not Outcome.PASS]
        if judged:
            row = WorkaroundRow(series.case, series.place, spans(holds, among), spans(fails, among))
            found.append(row)
    return found
