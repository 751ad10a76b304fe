"""One report on its way to a verdict."""

import dataclasses
import functools

from packaging.version import Version

from harness.engine.config.column import Column
from harness.engine.planning.planner import Planner
from harness.engine.running.session import Session
from harness.errors import Fault, Unavailable
from harness.lab.lab import Lab
from harness.lab.prober import Prober
from harness.tools.bisect.answer import Bisection
from harness.tools.bisect.search import Bisector
from harness.tools.blame.answer import Blame
from harness.tools.blame.search import find_packages
from harness.tools.triage.answer import BugStatus, Triage, TriageRun, TriageVerdict
from harness.tools.triage.claims import BugClaim, Seen, Sighting
from harness.tools.triage.columns import ReportColumns
from harness.tools.triage.evidence import BySymptom, why_it_cannot_run, why_it_is_unfit
from harness.tools.triage.reproducer import Prepared, Question
from harness.tools.triage.symptoms import shown_claim


class Inquiry:
    def __init__(self, case: Prepared, question: Question, session: Session) -> None:
        planner = Planner(case.checked, session.site, session.locks, session.store, _unsaid)
        self.lab = Lab(dataclasses.replace(session, planner=planner))
        self._case, self._question, self._observer = case, question, session.observer
        self._columns = columns = ReportColumns(case, planner, session.locks.index)
        self._later = [columns.newest, *([columns.nightly] if question.nightly else [])]
        self._notes = [*case.understood.notes, *columns.notes]

    @property
    def first_columns(self) -> list[Column]:
        return [self._columns.reported, *self._later]

    def answer(self) -> Triage:
        report = self._case.report
        (result,) = self.lab.observe([self._columns.reported])[0].rows.values()
        if claim := self._case.claim:
            return self._judge(claim)
        if obstacle := why_it_cannot_run(report, result) or why_it_is_unfit(result):
            return self._triage(None, TriageVerdict.CANNOT_VERIFY, obstacle)
        texts = (report.log, report.prose, report.code)
        if claim := shown_claim(result.logs[-1], *texts, is_bare=report.is_bare):
            self._notes.append(
                f"its symptom is not spelt out, and is taken from what {result.tensorflow} gave"
            )
            return self._judge(claim)
        did = f"fails ({result.message})" if result.cause else "runs to its end"
        reason = f"it shows no symptom to look for, and {did}; --symptom gives one"
        return self._triage(None, TriageVerdict.CANNOT_VERIFY, reason)

    def _judge(self, claim: BugClaim) -> Triage:
        columns, notify = self._columns, self._observer.note if self._case.is_alone else _unsaid
        watch = BySymptom(self.lab, self._case.report, claim, notify)
        reported = columns.reported
        is_open = watch.sighting(reported).seen in (Seen.ABSENT, Seen.OTHER)
        tried = [reported, *(columns.alternatives() if is_open else ())]
        shown = next((each for each in tried if watch.sighting(each).seen is Seen.SHOWN), None)
        column = shown or reported
        latest, *nightly = (_status(watch, each, shown) for each in self._later)
        needs_later_packages = column.deps != reported.deps
        may_search = shown and self._question.search and not needs_later_packages
        if may_search:
            notify(f"It shows on {column.version}. Finding where it began.")
        found = self._search(watch, column.version, latest) if may_search else []
        edges = [edge for each in found for edge in each.boundaries]
        pairs = [(reported, column)] if needs_later_packages else []
        pairs += [(columns.of(Version(e.before)), columns.of(Version(e.after))) for e in edges]
        ran = dict.fromkeys([*tried[: tried.index(shown) + 1 if shown else None], *self._later])
        return self._triage(claim, *self._verdict(watch.sighting(column))).model_copy(
            update={
                "reported": str(column.version),
                "latest": latest,
                "nightly": next(iter(nightly), None),
                "later_dependencies": column.deps if needs_later_packages else None,
                "runs": tuple(_record(watch, each) for each in ran),
                "boundaries": tuple(edges),
                "search_notes": tuple(each.note for each in found if each.note),
                "blame": tuple(_blame(watch, *pair) for pair in pairs if self._question.blame),
            }
        )

    def _verdict(self, sighting: Sighting) -> tuple[TriageVerdict, str]:
        if sighting.seen is Seen.SHOWN:
            return TriageVerdict.REPRODUCED, sighting.text
        if sighting.seen is Seen.UNCLEAR:
            return TriageVerdict.CANNOT_VERIFY, sighting.text
        if not self._columns.is_its_own:
            return TriageVerdict.CANNOT_VERIFY, f"its own release did not run; here {sighting.text}"
        return TriageVerdict.NOT_REPRODUCED, sighting.text

    def _search(self, prober: Prober, start: Version, latest: BugStatus) -> list[Bisection]:
        bisector = functools.partial(Bisector, prober, self._columns.of, self._columns.published)
        newest = self._columns.newest.version
        found = [bisector([start]).outwards(start, later=False)]
        if latest is BugStatus.FIXED:
            found.append(bisector([start, newest]).between(start, newest))
        elif latest is BugStatus.UNKNOWN and start < newest:
            found.append(bisector([start]).outwards(start, later=True))
        return found

    def _triage(self, claim: BugClaim | None, verdict: TriageVerdict, reason: str) -> Triage:
        case = dataclasses.replace(self._case, claim=claim)
        return Triage(
            source=case.report.source,
            title=case.report.title,
            verdict=verdict,
            reason=reason,
            reported=str(self._columns.version),
            newest=str(self._columns.newest.version),
            understood=case.understood.model_copy(update={"notes": tuple(self._notes)}),
        )


def _status(watch: BySymptom, column: Column, shown: Column | None) -> BugStatus:
    """Nothing is called fixed that was not first seen broken."""
    seen = watch.sighting(column).seen
    if seen is Seen.SHOWN or (shown and shown.version == column.version):
        return BugStatus.AFFECTED
    is_later = shown is not None and column.version > shown.version
    return BugStatus.FIXED if seen is Seen.ABSENT and is_later else BugStatus.UNKNOWN


def _blame(watch: BySymptom, before: Column, after: Column) -> Blame:
    try:
        return find_packages(watch, [before], [after])
    except (Fault, Unavailable) as error:
        return Blame(note=str(error))


def _record(watch: BySymptom, column: Column) -> TriageRun:
    sighting, result = watch.sighting(column), watch.result(column)
    return TriageRun(
        tensorflow=result.tensorflow,
        python=watch.seen[column].environment.python,
        deps=column.deps,
        place=", ".join(filter(None, (result.platform, result.device, result.emulation))),
        seen=sighting.seen,
        summary=sighting.text,
    )


def _unsaid(text: str) -> None:
    """The answer says what matters of it."""
