"""Find the releases at which a case's outcome changes."""

import dataclasses
from collections.abc import Callable, Hashable, Mapping, Sequence

from packaging.version import Version

from harness.config.column import Column
from harness.config.releases import Exact
from harness.environments.index import Index
from harness.environments.releases import pin, published_versions
from harness.errors import Exit, UsageError
from harness.planning.planner import Planner
from harness.results.diff import ChangeKind, compare
from harness.results.records import FORMAT, Record
from harness.searching import boundaries
from harness.searching.boundaries import Boundary
from harness.searching.probes import Prober, ProbeRecord


class BoundaryRecord(Record):
    before: str
    after: str
    kind: ChangeKind
    before_summary: str
    after_summary: str
    message: str | None
    unknown: tuple[str, ...]
    """The releases between the two, none of which could be judged."""


class Bisection(Record):
    format: int = FORMAT
    boundaries: tuple[BoundaryRecord, ...] = ()
    stepped_over: dict[str, str] = {}
    note: str | None = None
    probes: tuple[ProbeRecord, ...]

    @property
    def exit_code(self) -> Exit:
        return Exit.OK if self.boundaries else Exit.NO_ANSWER


def find_boundaries(
    prober: Prober, planner: Planner, index: Index, ends: Mapping[str, str]
) -> Bisection:
    """`ends` are two releases to search between or one to search around, by the flag of each."""
    columns = [column for flag, end in ends.items() for column in planner.columns(end, flag)]
    if len(columns) != len(ends) or not all(isinstance(each.release, Exact) for each in columns):
        raise UsageError(
            "Each end of a search is one published release, on one platform and device."
        )
    versions = sorted(column.version for column in columns)
    if len({version.is_devrelease for version in versions}) > 1:
        raise UsageError("A search is among releases or among nightlies. Give two of one kind.")
    # Each release takes its own CUDA, and its usual Python unless one was named.
    python = next(iter(planner.request.axes["python"]), None)
    template = dataclasses.replace(columns[0], python=python, cuda=columns[0].cuda and "tested")
    search = _Bisect(prober, index, template, versions)
    return search.between(*versions) if len(versions) == 2 else search.around(*versions)


class _Bisect:
    def __init__(
        self, prober: Prober, index: Index, template: Column, ends: Sequence[Version]
    ) -> None:
        """`template` gives every axis but the release."""
        self._prober = prober
        self._index = index
        self._template = template
        self._ends = ends
        published = published_versions(template, index, nightly=ends[0].is_devrelease)
        self._versions = sorted({*published, *ends})
        self._stepped_over: dict[str, str] = {}

    def between(self, first: Version, last: Version) -> Bisection:
        versions = [each for each in self._versions if first <= each <= last]
        found = self._search(lambda: boundaries.between(versions, self._state))
        if found.boundaries or found.note:
            return found
        advice = (
            f"Both ends give {self._describe(first)}. To find a bug that came and went between "
            "them, give a release that shows it to --around."
        )
        return found.model_copy(update={"note": advice})

    def around(self, start: Version) -> Bisection:
        at = self._versions.index(start)
        found = self._search(lambda: boundaries.around(self._versions, at, self._state))
        if found.note or len(found.boundaries) == 2:
            return found
        has_start = any(Version(edge.after) <= start for edge in found.boundaries)
        has_end = any(Version(edge.before) >= start for edge in found.boundaries)
        open_ends = [
            name for name, closed in (("earlier", has_start), ("later", has_end)) if not closed
        ]
        note = f"No {' or '.join(open_ends)} release that was tried, and could be judged, differs."
        return found.model_copy(update={"note": note})

    def _search(self, search: Callable[[], list[Boundary[Version]]]) -> Bisection:
        """A side that does not repeat becomes unknown, and the search goes on without it."""
        self._prober.start([self._column(end) for end in self._ends])
        while True:
            for end in self._ends:
                if self._prober.state(self._column(end)) is None:
                    return self._answer([], f"{end} cannot be judged: {self._describe(end)}.")
            found = search()
            sides = [self._column(side) for each in found for side in (each.before, each.after)]
            if self._prober.confirm(sides):
                return self._answer(found)

    def _state(self, version: Version) -> Hashable | None:
        if (state := self._prober.state(self._column(version))) is None:
            self._stepped_over[str(version)] = self._describe(version)
        return state

    def _answer(self, found: Sequence[Boundary[Version]], note: str | None = None) -> Bisection:
        return Bisection(
            boundaries=tuple(map(self._record, found)),
            stepped_over=self._stepped_over,
            note=note,
            probes=tuple(self._prober.records),
        )

    def _record(self, boundary: Boundary[Version]) -> BoundaryRecord:
        before = self._prober.newest(self._column(boundary.before))
        after = self._prober.newest(self._column(boundary.after))
        return BoundaryRecord(
            before=str(boundary.before),
            after=str(boundary.after),
            kind=compare(before, after) or ChangeKind.CHANGED,
            before_summary=self._describe(boundary.before),
            after_summary=self._describe(boundary.after),
            message=after.message or before.message,
            unknown=tuple(map(str, boundary.unknown)),
        )

    def _describe(self, version: Version) -> str:
        return self._prober.describe(self._column(version))

    def _column(self, version: Version) -> Column:
        return pin(dataclasses.replace(self._template, release=Exact(version)), self._index)[0]
