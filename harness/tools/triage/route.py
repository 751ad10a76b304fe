"""Triage one report or a folder of them: read each, run them together, and then judge each."""

import contextlib
import dataclasses
import datetime
import functools
from collections.abc import Sequence
from pathlib import Path

from packaging.version import Version

from harness.engine.config.column import Column
from harness.engine.config.options import BackendChoice, Request
from harness.engine.config.releases import Exact
from harness.engine.environments.index import Index
from harness.engine.environments.releases import find_build, pin, published_versions
from harness.engine.planning.planner import Planner
from harness.engine.running.observer import Observer
from harness.engine.running.session import Session, open_session
from harness.errors import Fault, Unavailable, UsageError
from harness.lab.lab import Lab
from harness.lab.prober import Prober
from harness.tools.bisect.answer import Bisection
from harness.tools.bisect.search import Bisector
from harness.tools.blame.answer import Blame
from harness.tools.blame.search import find_packages
from harness.tools.triage.answer import BugStatus, Triage, TriagedFolder, TriageRun, TriageVerdict
from harness.tools.triage.bug_report import reports_in
from harness.tools.triage.claims import BugClaim, Seen, Sighting
from harness.tools.triage.reproducer import Prepared, Question, prepare_all, repeat_command
from harness.tools.triage.symptoms import BySymptom, shown_claim, why_it_cannot_run, why_it_is_unfit


def triage_report(
    source: str, request: Request, question: Question, observer: Observer | None
) -> Triage:
    (answer,) = _triage_all([source], request, question, observer or Observer())
    return answer.model_copy(update={"command": repeat_command(source, request, question)})


def triage_reports(
    folder: str, request: Request, question: Question, observer: Observer | None
) -> TriagedFolder:
    answers = _triage_all(reports_in(Path(folder)), request, question, observer or Observer())
    return TriagedFolder(reports=tuple(answers), command=repeat_command(folder, request, question))


def _triage_all(
    sources: Sequence[str | Path], request: Request, question: Question, observer: Observer
) -> list[Triage]:
    cases = prepare_all(sources, request, question)
    runnable = [case for case in cases if isinstance(case, Prepared)]
    if not runnable:
        return [case for case in cases if isinstance(case, Triage)]
    with open_session(runnable[0].checked.asked, observer) as session:
        _check_engine(session)
        inquiries = [_Inquiry(case, question, session) for case in runnable]
        firsts = {each.lab: each.first_columns for each in inquiries}
        releases = sorted({column.version for each in firsts.values() for column in each})
        observer.note(f"Running on {', '.join(map(str, releases))}.")
        inquiries[0].lab.begin(firsts)
        answers = []
        for inquiry in inquiries:
            answers.append(inquiry.answer())
            if len(cases) > 1:
                observer.note(f"{answers[-1].source}: {answers[-1].verdict}")
    found = iter(answers)
    return [case if isinstance(case, Triage) else next(found) for case in cases]


def _check_engine(session: Session) -> None:
    try:
        session.site.platform  # noqa: B018 - the first thing that asks the engine.
    except Fault as fault:
        if session.options.backend is BackendChoice.LOCAL:
            raise
        raise UsageError(
            f"A report's code is a stranger's, so it runs in a container. {fault} "
            "To run it as yourself, read it first with --dry-run, and then add --backend local."
        ) from fault


class _Inquiry:
    """One report on its way to a verdict."""

    def __init__(self, case: Prepared, question: Question, session: Session) -> None:
        planner = Planner(case.checked, session.site, session.locks, session.store, _unsaid)
        self.lab = Lab(dataclasses.replace(session, planner=planner))
        self._case, self._question, self._observer = case, question, session.observer
        self._columns = columns = _Columns(case, planner, session.locks.index)
        self._later = [columns.newest, *([columns.of(columns.nightly)] if question.nightly else [])]
        self.first_columns = [columns.reported, *self._later]
        self._notes = [*case.understood.notes, *columns.notes]

    def answer(self) -> Triage:
        report = self._case.report
        (result,) = self.lab.observe([self._columns.reported])[0].rows.values()
        if claim := self._case.claim:
            return self._judge(claim)
        if obstacle := why_it_cannot_run(report, result) or why_it_is_unfit(result):
            return self._triage(None, TriageVerdict.CANNOT_VERIFY, obstacle)
        if claim := shown_claim(result.logs[-1], report):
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


class _Columns:
    """Where a report runs: on its own release, or the nearest that can be had, and on others."""

    def __init__(self, case: Prepared, planner: Planner, index: Index) -> None:
        self._template, *others = planner.columns("latest")
        if others:
            raise UsageError("A report is tried in one place. Give each axis one value.")
        self._case, self._index, self._python = case, index, case.understood.python
        self.published = published_versions(self._template, index, nightly=False)
        self.notes: list[str] = []
        self.version, self.is_its_own = self._choose_release()
        """The release that stands for the report's, and whether it is that one."""
        self.reported = self.of(self.version)
        self.newest = self.of(self.published[-1])

    def of(self, version: Version) -> Column:
        """On the reporter's Python where it can be. Their pins give way only on other releases."""
        project = self._template.project and dataclasses.replace(
            self._template.project,
            wheels_only=True,
            movable=version != self.version,
            written_for=str(self.version),
        )
        cuda = self._template.cuda and "tested"
        usual = dataclasses.replace(
            self._template, release=Exact(version), python=None, project=project, cuda=cuda
        )
        theirs = dataclasses.replace(usual, python=self._python)
        return pin(theirs if self._exists(theirs) else usual, self._index)[0]

    def alternatives(self) -> list[Column]:
        """What else the reporter may have had, for a symptom that `reported` lacks."""
        wanted = self._case.release
        filed = self._case.report.filed
        if wanted and not self.is_its_own:  # A nightly lies between two releases.
            earlier = [each for each in self.published if each < wanted]
            return [self.of(each) for each in earlier[-1:]]
        patches = self._patches_of(wanted)[:-1] if wanted and len(wanted.release) == 2 else []
        columns = [self.of(each) for each in patches[:1]]
        if (wanted or filed) and not self._case.checked.axes["deps"]:
            day = filed.isoformat() if filed else "latest"  # Their Keras may be as new as that.
            columns.append(dataclasses.replace(self.reported, deps=day))
        return columns

    @property
    def nightly(self) -> Version:
        return published_versions(self._template, self._index, nightly=True)[-1]

    def _choose_release(self) -> tuple[Version, bool]:
        wanted, newest = self._case.release, self.published[-1]
        if wanted is None:
            version = self.nightly if self._case.report.is_of_nightly else self._of_its_day()
            self.notes.append(f"it names no version, so {version} was taken; --tf gives one")
            return version, False
        if len(wanted.release) == 2 and not wanted.is_prerelease and self._patches_of(wanted):
            return self._patches_of(wanted)[-1], True
        if self._exists(dataclasses.replace(self._template, release=Exact(wanted), python=None)):
            return wanted, True
        version = next((each for each in self.published if each > wanted), newest)
        self.notes.append(f"{wanted} cannot be had from the package index, so {version} was taken")
        return version, version in self._patches_of(wanted) and not wanted.is_prerelease

    def _of_its_day(self) -> Version:
        """The newest release when the report was filed, if that is known."""
        filed = self._case.report.filed or datetime.date.max
        wheels = self._index.wheels("tensorflow")
        out = {one.version for one in wheels if not one.uploaded or one.uploaded.date() <= filed}
        return max(out.intersection(self.published), default=self.published[0])

    def _patches_of(self, version: Version) -> list[Version]:
        return [each for each in self.published if each.release[:2] == version.release[:2]]

    def _exists(self, column: Column) -> bool:
        with contextlib.suppress(UsageError, Unavailable):
            return bool(find_build(column, self._index))
        return False
