"""The Python API, which the command line calls too. docs/api.md is its manual.

request -> plan -> prepare -> execute -> judge -> store -> report
"""

import dataclasses
import functools
import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path

from harness import interrupts
from harness.engine.config.column import Column
from harness.engine.config.matrix import read_axes
from harness.engine.config.options import Options, Request, listed
from harness.engine.environments.lock import MovedPin
from harness.engine.planning import artifacts
from harness.engine.planning.cells import Cell, stages
from harness.engine.planning.plan import Plan, PlannedEnvironment, Readiness
from harness.engine.planning.request import measuring_of
from harness.engine.results.absences import Absence
from harness.engine.results.files import find_report, is_release
from harness.engine.results.measured import Comparison, Measurement, Samples, Shift, Usage
from harness.engine.results.metrics import read_tolerance
from harness.engine.results.records import (
    Attempt,
    ColumnRecord,
    EnvironmentRecord,
    Report,
    Result,
    Run,
)
from harness.engine.results.store import open_store
from harness.engine.results.trends import Point, Trend
from harness.engine.running.lane import make_lanes
from harness.engine.running.observer import Observer
from harness.engine.running.recorder import Recorder
from harness.engine.running.sampling import sample_lanes
from harness.engine.running.scheduler import prepare_cells, run_lanes
from harness.engine.running.session import Session, open_session
from harness.errors import Exit, HarnessError, UsageError
from harness.lab import lookup
from harness.lab.classifiers import ByOutcome, ByOutput
from harness.lab.diff import Change, ChangeKind, Diff, Judging, MeasuredCell
from harness.lab.diff import diff as compare_reports
from harness.lab.history import History
from harness.lab.probes import Prober
from harness.lab.quantities import MeasuringProber
from harness.outcomes import Better, Cause, Level, Outcome
from harness.tools.bisect.answer import Bisection
from harness.tools.bisect.search import find_boundaries
from harness.tools.blame.answer import Blame
from harness.tools.blame.search import find_packages
from harness.tools.diff.gate import GatedReport, gate_for
from harness.tools.triage.answer import (
    Triage,
    TriagedFolder,
    TriageRun,
    TriageVerdict,
    Understood,
)
from harness.tools.triage.bug_report import reports_in
from harness.tools.triage.reproducer import Question
from harness.tools.triage.route import read_all, triage_all
from harness.tools.upgrade.answer import Obstacle, Remedy, Setup, TriedRelease, Upgrade
from harness.tools.upgrade.asking import completed
from harness.tools.upgrade.freeze import check_replaceable, write_requirements
from harness.tools.upgrade.route import find_route
from harness.tools.upgrade.runs import Runner

__all__ = [  # noqa: RUF022 - in the order of the manual.
    "Request", "plan", "prepare", "run", "report", "history", "diff", "bisect", "blame", "upgrade",
    "triage", "triage_folder",
    "Observer", "Plan", "PlannedEnvironment", "Readiness",
    "Report", "GatedReport", "Run", "EnvironmentRecord", "Result", "ColumnRecord", "Attempt",
    "Outcome", "Cause", "Level",
    "History", "Diff", "Change", "ChangeKind", "Absence", "Bisection", "Blame",
    "Usage", "Measurement", "Samples", "Comparison", "Shift", "Better", "MeasuredCell",
    "Trend", "Point",
    "Upgrade", "Obstacle", "Remedy", "Setup", "MovedPin", "TriedRelease",
    "Triage", "TriagedFolder", "TriageVerdict", "TriageRun", "Understood",
    "Exit", "HarnessError", "UsageError",
]  # fmt: skip


def plan(request: Request, observer: Observer | None = None) -> Plan:
    """Find what would run, and where. No environment is downloaded."""
    with open_session(request, observer) as session:
        return session.planner.describe(session.planner.cells())


def prepare(what: Request | Plan, observer: Observer | None = None) -> Plan:
    """Lock, install and build images, so that a run needs no network. No case is run."""
    if _request(what).scheduler:
        raise UsageError("Each worker has its own cache. Prepare on each, without --scheduler.")
    with open_session(_request(what), observer) as session:
        return prepare_cells(session, _cells(what, session))


def run(what: Request | Plan, observer: Observer | None = None) -> Report:
    """Run the cells, and prepare what they still lack. Each result is stored as it arrives."""
    request = _request(what)
    gate = gate_for(request.baseline, request.tolerance, **_judged_by(request))
    with open_session(request, observer) as session:
        return gate(_run(session, [_cells(what, session)], session.options, gate.baseline)[0])


def _run(
    session: Session,
    sides: Sequence[Sequence[Cell]],
    options: Options,
    baseline: Report | None = None,
) -> list[Report]:
    """One run for each side. There are several only so that measured cells can take turns."""
    for cell in itertools.chain(*sides):  # Whatever is refused, is refused before a run is stored.
        session.planner.placement(cell)
        session.snapshots.of(cell.target.files)
        if options.artifacts:
            artifacts.check_replaceable(cell, options.artifacts)
    recorders = [Recorder(cells, options, session) for cells in sides]
    with interrupts.expected():
        for stage in zip(*map(stages, sides), strict=True):
            # A lane judges one column's observations, and hands the results to the recorder.
            lanes = [
                make_lanes(cells, session, options, recorder)
                for cells, recorder in zip(stage, recorders, strict=True)
            ]
            # Each lane's environment is locked and installed, and the site executes its batches.
            plain = [lane for side in lanes for lane in side if not lane.is_measured]
            run_lanes(plain, session.site, session.locks, session.observer)
            measured = [[lane for lane in side if lane.is_measured] for side in lanes]
            sample_lanes(measured, session, options, baseline)
        return [session.store.report(recorder.finish(), logs=True) for recorder in recorders]


def report(run: str | Path = "last") -> Report:
    """A stored run, by its id or as `last` or `last~N`, or a result file."""
    with open_store() as store:
        return find_report(store, str(run), logs=True)


def history(target: str | Path, axes: Mapping[str, object] | None = None) -> History:
    """Where a scenario, case or script broke and was fixed, from all stored runs."""
    only = read_axes(axes or {})
    if others := only.model_fields_set - {"tensorflow", "platform", "device"}:
        raise UsageError(f"A history is cut by tensorflow, platform or device, not {min(others)}.")
    with open_store() as store:
        return lookup.find_history(store, str(target), only)


def diff(
    before: Report | str | Path,
    after: Report | str | Path,
    request: Request | None = None,
    observer: Observer | None = None,
    *,
    tolerance: str | None = None,
) -> Diff:
    """Compare two reports, stored runs, result files, or releases on which to run the request."""
    request = request or Request()
    request = dataclasses.replace(request, tolerance=tolerance or request.tolerance)
    margins, by = read_tolerance(request.tolerance), _judged_by(request)
    releases = [str(side) for side in (before, after) if _is_to_run(side)]
    if by["quantities"] and len(releases) == 2:
        with open_session(request, observer) as session:
            columns = [session.planner.columns(release, "diff") for release in releases]
            sides = list(map(session.planner.cells_in, columns))
            old, new = _run_sides(session, sides, session.options)
    else:
        old, new = (_side(side, request, observer) for side in (before, after))
    first, second = (each.run.id if isinstance(each, Report) else each for each in (before, after))
    return compare_reports(old, new, (str(first), str(second)), margins, **by)


def bisect(
    request: Request,
    first: str | None = None,
    last: str | None = None,
    observer: Observer | None = None,
    *,
    around: str | None = None,
) -> Bisection:
    """Find the releases at which one case changes: between two, or outwards from one."""
    _check_comparison(request)
    if around and (first or last):
        raise UsageError("Give --from and --to, either alone, or else --around.")
    ends = {"--from": first, "--to": last, "--around": around}
    with open_session(request, observer) as session:
        named = {flag: release for flag, release in ends.items() if release}
        found = find_boundaries(_prober(session), session.planner, session.locks.index, named)
        return found.model_copy(update={"incomplete": session.planner.gaps})


def blame(
    request: Request,
    first: str | None = None,
    last: str | None = None,
    observer: Observer | None = None,
) -> Blame:
    """Name the packages that make one case differ: in two releases, or a request's two columns."""
    _check_comparison(request)
    if bool(request.tf or request.axes.get("tensorflow")) == bool(first or last):
        raise UsageError("Give --from and --to, or else --tf with --deps release,latest.")
    with open_session(request, observer) as session:
        befores = session.planner.columns(first, "--from")
        afters = session.planner.columns(last, "--to")
        found = find_packages(_prober(session), session.locks, befores, afters)
        return found.model_copy(update={"incomplete": session.planner.gaps})


def upgrade(
    request: Request | None = None,
    first: str | None = None,
    last: str | None = None,
    observer: Observer | None = None,
    *,
    every: bool = False,
    resume: bool = True,
    write: str | Path | None = None,
) -> Upgrade:
    """Find the highest release on which a project's tests pass, and a way to the newest."""
    file = Path(write) if write else None
    with open_session(completed(request or Request(), file), observer) as session:
        if file:
            check_replaceable(file, session.planner.request.requirements)
        runner = Runner(session, functools.partial(_run_sides, session), resume=resume)
        answer = find_route(session, runner, first, last, every=every)
        if not file:
            return answer
        read = session.planner.request.requirements
        platform = session.planner.columns(answer.to)[0].target
        left = write_requirements(file, answer, read, platform, session.locks.index)
        return answer.model_copy(update={"left_to_change": tuple(left)})


def triage(
    source: str | Path,
    request: Request | None = None,
    observer: Observer | None = None,
    *,
    code: str | Path | None = None,
    symptom: str | None = None,
    nightly: bool = False,
    search: bool = True,
    blame: bool = False,
) -> Triage:
    """Run a bug report's code on its release and the newest, and find where it began and ended."""
    question = Question(str(code) if code else None, symptom, nightly, search or blame, blame)
    cases = read_all([source], request or Request(), question)
    return triage_all(cases, question, observer or Observer(), _run_to_end)[0]


def triage_folder(
    folder: str | Path,
    request: Request | None = None,
    observer: Observer | None = None,
    *,
    nightly: bool = False,
    search: bool = False,
    blame: bool = False,
) -> TriagedFolder:
    """The same for each report in a folder, to learn which are fixed by now."""
    request, question = request or Request(), Question(None, None, nightly, search or blame, blame)
    cases = read_all(reports_in(Path(folder)), request, question)
    answers = triage_all(cases, question, observer or Observer(), _run_to_end)
    return TriagedFolder(reports=tuple(answers))


def _request(what: Request | Plan) -> Request:
    return what.request if isinstance(what, Plan) else what


def _cells(what: Request | Plan, session: Session) -> Sequence[Cell]:
    return what.cells if isinstance(what, Plan) else session.planner.cells()


def _run_in(session: Session, columns: Sequence[Column], options: Options) -> Report:
    return _run_to_end(session, session.planner.cells_in(columns), options)


def _run_to_end(session: Session, cells: Sequence[Cell], options: Options) -> Report:
    return _run_sides(session, [cells], options)[0]


def _run_sides(session: Session, sides: Sequence[Sequence[Cell]], options: Options) -> list[Report]:
    """For a step that others build on, which must not go on from half a run."""
    finished = _run(session, sides, options)
    interrupts.check()
    return finished


def _judged_by(request: Request) -> Judging:
    return {"by_output": request.compare_output, "quantities": measuring_of(request).quantities}


def _is_to_run(side: Report | str | Path) -> bool:
    return not isinstance(side, Report) and is_release(str(side))


def _side(side: Report | str | Path, request: Request, observer: Observer | None) -> Report:
    if _is_to_run(side):
        with open_session(dataclasses.replace(request, reuse=True), observer) as session:
            return _run_in(session, session.planner.columns(str(side), "diff"), session.options)
    if not isinstance(side, Report):
        with open_store() as store:
            side = find_report(store, str(side), or_baseline=True)
    return lookup.cut_to(side, [] if request.project else listed(request.targets))


def _check_comparison(request: Request) -> None:
    if request.tolerance and not any(_judged_by(request).values()):
        raise UsageError("--tolerance is for numbers. Add --compare-output, --measure or --metric.")


def _prober(session: Session) -> Prober:
    targets = session.planner.request.targets
    if len(targets) != 1:
        names = ", ".join(target.full_name for target in targets)
        raise UsageError(f"A search follows one case. Name one of: {names}.")
    if session.options.measuring.quantities:

        def in_turns(columns: Sequence[Column], options: Options) -> list[Report]:
            return _run_sides(session, [session.planner.cells_in([c]) for c in columns], options)

        return MeasuringProber(in_turns, session.options, session.observer.note)
    asked = session.planner.request.asked
    classifier = ByOutput(read_tolerance(asked.tolerance)) if asked.compare_output else ByOutcome()
    run_in = functools.partial(_run_in, session)
    note, whole = session.observer.note, targets[0].is_searched_whole
    return Prober(run_in, session.options, classifier, note, takes_suites=whole)
