"""Find the releases at which a case's outcome changes."""

import dataclasses
from collections.abc import Callable, Hashable, Sequence

from packaging.version import Version

from harness.config.recipe import Recipe
from harness.config.releases import Exact
from harness.environments.releases import pin, published_versions
from harness.errors import Exit, UsageError
from harness.results import words
from harness.results.diff import ChangeKind, compare
from harness.results.records import FORMAT, Record
from harness.searching import boundaries
from harness.searching.boundaries import Boundary
from harness.searching.probes import Prober, ProbeRecord, Question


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


class Bisector:
    """`template` gives every axis but the release, with its CUDA not yet pinned."""

    def __init__(self, prober: Prober, template: Recipe) -> None:
        self._prober = prober
        self._template = template
        self._stepped_over: dict[str, str] = {}

    def between(self, first: Version, last: Version) -> Bisection:
        first, last = sorted((first, last))
        versions = [each for each in self._versions(first, last) if first <= each <= last]
        self._prober.try_all([self._recipe(first), self._recipe(last)])
        found = self._search([first, last], lambda probe: boundaries.between(versions, probe))
        advice = (
            f"Both ends give {words.got(self._prober.result(self._recipe(first)))}. To find a bug "
            "that came and went between them, give a release that shows it to --around."
        )
        return (
            found if found.boundaries or found.note else found.model_copy(update={"note": advice})
        )

    def around(self, start: Version) -> Bisection:
        versions = self._versions(start)
        at = versions.index(start)
        found = self._search([start], lambda probe: boundaries.around(versions, at, probe))
        if found.note or len(found.boundaries) == 2:
            return found
        has_start = any(Version(edge.after) <= start for edge in found.boundaries)
        has_end = any(Version(edge.before) >= start for edge in found.boundaries)
        open_ends = [
            name for name, closed in (("earlier", has_start), ("later", has_end)) if not closed
        ]
        note = f"No {' or '.join(open_ends)} release that was tried, and could be judged, differs."
        return found.model_copy(update={"note": note})

    def _search(
        self,
        ends: Sequence[Version],
        search: Callable[[Callable[[Version], Hashable | None]], list[Boundary[Version]]],
    ) -> Bisection:
        """A side that does not repeat becomes unknown, and the search goes on without it."""
        while True:
            question = Question(tuple(self._prober.result(self._recipe(end)) for end in ends))
            for end in question.ends:
                if question.state(end) is None:
                    why = end.reason or words.got(end)
                    return self._answer([], f"{end.tensorflow} cannot be judged: {why}.")
            found = search(lambda version, question=question: self._state(version, question))  # type: ignore[misc]
            sides = [self._recipe(side) for each in found for side in (each.before, each.after)]
            if self._prober.confirm(sides):
                return self._answer(found)

    def _state(self, version: Version, question: Question) -> Hashable | None:
        result = self._prober.result(self._recipe(version))
        if (state := question.state(result)) is None:
            self._stepped_over[str(version)] = result.reason or words.got(result)
        return state

    def _answer(self, found: Sequence[Boundary[Version]], note: str | None = None) -> Bisection:
        edges = []
        for boundary in found:
            before, after = (
                self._prober.result(self._recipe(side))
                for side in (boundary.before, boundary.after)
            )
            edge = BoundaryRecord(
                before=str(boundary.before),
                after=str(boundary.after),
                kind=compare(before, after) or ChangeKind.CHANGED,
                before_summary=words.got(before),
                after_summary=words.got(after),
                message=after.message or before.message,
                unknown=tuple(map(str, boundary.unknown)),
            )
            edges.append(edge)
        probes = tuple(self._prober.records)
        return Bisection(
            boundaries=tuple(edges), stepped_over=self._stepped_over, note=note, probes=probes
        )

    def _versions(self, *ends: Version) -> list[Version]:
        if len({end.is_devrelease for end in ends}) > 1:
            raise UsageError("A search is among releases or among nightlies. Give two of one kind.")
        index = self._prober.runner.index
        return sorted(
            {*published_versions(self._template, index, nightly=ends[0].is_devrelease), *ends}
        )

    def _recipe(self, version: Version) -> Recipe:
        recipe = dataclasses.replace(self._template, release=Exact(version))
        return pin(recipe, self._prober.runner.index)[0]
