"""What a run says of each scenario over the releases: its regressions, and what works around it."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from packaging.version import Version

from harness.engine.results.records import Result
from harness.lab.history import Series, series_of
from harness.outcomes import Outcome, Role

_LAST_OF_1 = (1, 15)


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


def _minor(release: str) -> tuple[int, int]:
    version = Version(release)
    return version.major, version.minor


def gap_between(before: str, after: str) -> str | None:
    """The minors that lie between the two, as `2.3` or `2.3 to 2.14`."""
    low, high = _minor(before), _minor(after)
    first = (2, 0) if low == _LAST_OF_1 else (low[0], low[1] + 1)
    last = _LAST_OF_1 if high == (2, 0) else (high[0], high[1] - 1)
    if first > last or last[1] < 0:
        return None
    return " to ".join(dict.fromkeys(f"{major}.{minor}" for major, minor in (first, last)))


def spans(releases: Iterable[str], among: Iterable[str] = ()) -> str:
    """A span reaches across no minor that is left out, and no other release of `among`."""
    wanted = set(releases)
    runs: list[list[str]] = [[]]
    for release in sorted(wanted.union(among), key=Version):
        if release not in wanted or (runs[-1] and gap_between(runs[-1][-1], release)):
            runs.append([])
        if release in wanted:
            runs[-1].append(release)
    return ", ".join(
        f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(run) for run in runs if run
    )
