"""One report on its way to a verdict: where its code runs, and what each run shows."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Sequence

from packaging.version import Version

from harness.config.column import Column
from harness.config.options import Options
from harness.config.releases import Exact
from harness.environments.releases import find_build, pin, published_versions
from harness.errors import Fault, Unavailable, UsageError
from harness.planning.cells import Cell
from harness.planning.planner import Planner
from harness.results.records import Report, Result
from harness.running.session import Session
from harness.searching.bisect import Bisection, Bisector
from harness.searching.blame import Blame, find_packages
from harness.searching.probes import Prober
from harness.searching.triage.answer import BugStatus, Triage, TriageRun, TriageVerdict
from harness.searching.triage.claims import BugClaim, Seen, Sighting
from harness.searching.triage.evidence import BySymptom, why_it_cannot_run, why_it_is_unfit
from harness.searching.triage.preparing import Prepared
from harness.searching.triage.symptoms import shown_claim

RunCells = Callable[[Sequence[Cell], Options], Report]


class Inquiry:
    def __init__(self, case: Prepared, session: Session, run: RunCells, *, nightly: bool) -> None:
        self._case, self._report = case, case.report
        self._session, self._run = session, run
        self._index = session.locks.index
        self._planner = Planner(case.checked, session.site, session.locks, session.store, _unsaid)
        templates = self._planner.columns("latest")
        if len(templates) != 1:
            raise UsageError("A report is tried in one place. Give each axis one value.")
        (self._template,) = templates
        self._published = published_versions(self._template, self._index, nightly=False)
        self._notes = list(case.understood.notes)
        self._version, self._is_exact = self._choose_release()
        self._reported = self._column(self._version)
        self._others = [self._column(self._published[-1])]
        if nightly:
            self._others.append(self._column(self._nightlies[-1]))

    @property
    def first_cells(self) -> list[Cell]:
        return self._planner.cells_in([self._reported, *self._others])

    def answer(self, *, search: bool, blame: bool) -> Triage:
        claim = self._case.claim or self._claim_from_run()
        if claim is None:
            return self._without_claim()
        self._classifier = BySymptom(self._report, claim)
        self._prober = Prober(self._run_in, self._session.options, self._classifier, _unsaid)
        self._prober.start([self._reported])
        shown = next((each for each in self._candidates() if self._prober.state(each)), None)
        column = shown or self._reported
        verdict, reason = self._verdict(self._sighting(column))
        latest, *nightly = (self._status(each, shown) for each in self._others)
        found = (
            self._search(shown, latest) if shown and search and not self._is_later(shown) else []
        )
        boundaries = [edge for each in found for edge in each.boundaries]
        pairs = [
            (self._column(Version(e.before)), self._column(Version(e.after))) for e in boundaries
        ]
        pairs = [(self._reported, column)] if self._is_later(column) else pairs
        return self._triage(verdict, reason, claim).model_copy(
            update={
                "reported": str(column.version),
                "latest": latest,
                "nightly": next(iter(nightly), None),
                "runs": tuple(
                    map(self._record, dict.fromkeys([self._reported, column, *self._others]))
                ),
                "boundaries": tuple(boundaries),
                "search_notes": tuple(each.note for each in found if each.note),
                "blame": tuple(self._blame(*pair) for pair in pairs if blame),
            }
        )

    # Where it runs.

    @functools.cached_property
    def _nightlies(self) -> list[Version]:
        return published_versions(self._template, self._index, nightly=True)

    def _choose_release(self) -> tuple[Version, bool]:
        """With whether that is the report's own, or only stands in for it."""
        wanted = self._case.release
        if wanted is None:
            version = self._nightlies[-1] if self._report.is_of_nightly else self._published[-1]
            self._notes.append(f"it names no version, so {version} was taken; --tf gives one")
            return version, False
        of_minor = [each for each in self._published if each.release[:2] == wanted.release[:2]]
        if len(wanted.release) == 2 and of_minor and not wanted.is_prerelease:
            return of_minor[-1], True
        with contextlib.suppress(UsageError, Unavailable):
            find_build(dataclasses.replace(self._template, release=Exact(wanted)), self._index)
            return wanted, True
        version = next((each for each in self._published if each > wanted), self._published[-1])
        self._notes.append(f"{wanted} cannot be had from the package index, so {version} was taken")
        return version, version.release[:2] == wanted.release[:2] and not wanted.is_devrelease

    def _column(self, version: Version) -> Column:
        """On the reporter's Python where it can be. Their pins give way only on other releases."""
        project = self._template.project and dataclasses.replace(
            self._template.project,
            wheels_only=True,
            movable=version != self._version,
            written_for=str(self._version),
        )
        column = dataclasses.replace(
            self._template,
            release=Exact(version),
            python=None,
            project=project,
            cuda=self._template.cuda and "tested",
        )
        python = self._case.understood.python
        with contextlib.suppress(Unavailable):
            find_build(dataclasses.replace(column, python=python), self._index)
            column = dataclasses.replace(column, python=python)
        return pin(column, self._index)[0]

    def _candidates(self) -> list[Column]:
        """The reporter's Keras and NumPy are of the day they filed it, and not of the release's."""
        columns = [self._reported]
        if self._sighting(self._reported).seen is Seen.UNCLEAR:
            return columns
        if not self._is_exact and self._case.release:
            earlier = [each for each in self._published if each < self._case.release]
            return columns + [self._column(each) for each in earlier[-1:]]
        if self._case.checked.axes["deps"] or not self._is_exact:
            return columns
        day = self._report.filed.isoformat() if self._report.filed else "latest"
        return [*columns, dataclasses.replace(self._reported, deps=day)]

    def _is_later(self, column: Column) -> bool:
        return column.deps != self._reported.deps

    def _run_in(self, columns: Sequence[Column], options: Options) -> Report:
        for column in columns if self._case.is_alone else ():
            self._session.observer.note(f"  {column.name}" + ("" if options.reuse else " again"))
        return self._run(self._planner.cells_in(columns), options)

    # What it shows.

    @functools.cached_property
    def _first_result(self) -> Result:
        options = dataclasses.replace(self._session.options, reuse=True)
        return self._run(self._planner.cells_in([self._reported]), options).results[0]

    @property
    def _obstacle(self) -> str | None:
        result = self._first_result
        return why_it_cannot_run(self._report, result) or why_it_is_unfit(result)

    def _claim_from_run(self) -> BugClaim | None:
        if self._obstacle:
            return None
        attempt = self._first_result.logs[-1]
        if claim := shown_claim(attempt, self._report.prose, is_bare=self._report.is_bare):
            self._notes.append(f"it shows no log, so the symptom is what {self._version} gave")
        return claim

    def _without_claim(self) -> Triage:
        result = self._first_result
        did = f"fails with {result.message}" if result.cause else "runs to its end"
        reason = (
            self._obstacle or f"it shows no symptom to look for, and {did}; --symptom gives one"
        )
        return self._triage(TriageVerdict.CANNOT_VERIFY, reason, None)

    def _sighting(self, column: Column) -> Sighting:
        self._prober.state(column)
        return self._classifier.sighting(self._prober.runs_of(column))

    def _verdict(self, sighting: Sighting) -> tuple[TriageVerdict, str]:
        if sighting.seen is Seen.SHOWN:
            return TriageVerdict.REPRODUCED, sighting.text
        if sighting.seen is Seen.UNCLEAR:
            return TriageVerdict.CANNOT_VERIFY, sighting.text
        if not self._is_exact:
            return TriageVerdict.CANNOT_VERIFY, f"its own release did not run; here {sighting.text}"
        return TriageVerdict.NOT_REPRODUCED, sighting.text

    def _status(self, column: Column, shown: Column | None) -> BugStatus:
        """Nothing is called fixed that was not first seen broken."""
        seen = self._sighting(column).seen
        if seen is Seen.SHOWN or (shown and shown.version == column.version):
            return BugStatus.AFFECTED
        is_later = shown is not None and column.version > shown.version
        return BugStatus.FIXED if seen is Seen.ABSENT and is_later else BugStatus.UNKNOWN

    def _search(self, shown: Column, latest: BugStatus) -> list[Bisection]:
        start, newest = shown.version, self._published[-1]

        def bisector(*ends: Version) -> Bisector:
            return Bisector(self._prober, self._column, self._published, ends)

        found = [bisector(start).outwards(start, later=False)]
        if latest is BugStatus.FIXED:
            found.append(bisector(start, newest).between(start, newest))
        elif latest is BugStatus.UNKNOWN and start < newest:
            found.append(bisector(start).outwards(start, later=True))
        return found

    def _blame(self, before: Column, after: Column) -> Blame:
        prober = Prober(self._run_in, self._session.options, self._classifier, _unsaid)
        try:
            return find_packages(prober, self._session.locks, [before], [after])
        except (Fault, Unavailable) as error:
            return Blame(note=str(error))

    def _record(self, column: Column) -> TriageRun:
        sighting, result = self._sighting(column), self._prober.runs_of(column)[-1]
        return TriageRun(
            tensorflow=result.tensorflow,
            python=self._prober.environments[column].python,
            deps=column.deps,
            place=", ".join(filter(None, (result.platform, result.device, result.emulation))),
            seen=sighting.seen,
            summary=sighting.text,
        )

    def _triage(self, verdict: TriageVerdict, reason: str, claim: BugClaim | None) -> Triage:
        case = dataclasses.replace(self._case, claim=claim)
        return Triage(
            source=self._report.source,
            title=self._report.title,
            verdict=verdict,
            reason=reason,
            reported=str(self._version),
            newest=str(self._published[-1]),
            understood=case.understood.model_copy(update={"notes": tuple(self._notes)}),
        )


def _unsaid(text: str) -> None:
    """The answer says what matters of it."""
