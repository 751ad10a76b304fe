"""An upgrade from start to end: both ends, the highest safe release, the causes, the remedy."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

from harness.engine.config.column import Column
from harness.engine.config.matrix import load_matrix
from harness.engine.config.notebook import is_notebook
from harness.engine.config.options import Request, listed
from harness.engine.environments import tags
from harness.engine.environments.lock import INTERPRETER, TENSORFLOW, MovedPin
from harness.engine.environments.releases import COMPANIONS, published_versions
from harness.engine.results.records import Result
from harness.engine.running.observer import Observer
from harness.engine.running.session import open_session
from harness.errors import UsageError
from harness.lab.comparator import Compared
from harness.lab.lab import Lab
from harness.lab.search import Boundary
from harness.tools.blame.swaps import Packages, Swaps
from harness.tools.explain.search import symptoms_in
from harness.tools.upgrade import remedies, summaries
from harness.tools.upgrade.answer import Obstacle, Upgrade
from harness.tools.upgrade.breaks import Breaks, Stage, grouped, samples, why_unjudged
from harness.tools.upgrade.ends import Ends, run_ends
from harness.tools.upgrade.freeze import check_replaceable, is_mere_output, write_requirements
from harness.tools.upgrade.remedies import Fix, Mended, RemedySearch
from harness.tools.upgrade.trials import ReleaseSearch, Trial, Trials, steps_between

# Each release needs its own of these, so a mix with an older one fails for that reason.
_BOUND = {TENSORFLOW, INTERPRETER, "keras", "ml-dtypes", "protobuf", *COMPANIONS}


def upgrade(
    request: Request,
    ends: tuple[str | None, str | None],
    observer: Observer | None,
    *,
    every: bool,
    resume: bool,
    write: Path | None,
) -> Upgrade:
    with open_session(_completed(request, write), observer) as session:
        if write:
            check_replaceable(write, session.planner.request.requirements)
        answer = _find_route(Lab(session, reuse=resume, locks_first=True), *ends, every=every)
        if not write:
            return answer
        read = session.planner.request.requirements
        platform = session.planner.columns(answer.to)[0].target
        left = write_requirements(write, answer, read, platform, session.locks.index)
        return answer.model_copy(update={"left_to_change": tuple(left), "written": write})


def _completed(request: Request, write: Path | None) -> Request:
    """The commands of the project's own matrix file, or else pytest."""
    if request.tf or request.lock or request.axes.get("tensorflow"):
        raise UsageError("An upgrade takes its releases from --from and --to.")
    if write and is_mere_output(write):
        request = dataclasses.replace(request, outputs=[*listed(request.outputs), write])
    if request.matrix:
        return request
    folder = Path(request.project or ".")
    if is_notebook(folder) and folder.is_file() and not request.targets:
        return dataclasses.replace(request, project=folder.parent, targets=[folder.name])
    if not folder.is_dir():
        advice = f" For a script: tf-harness upgrade . -- python {folder}"
        raise UsageError(f"There is no folder at {folder}.{advice if folder.is_file() else ''}")
    matrix = folder / "matrix.yaml"
    if not request.targets and matrix.is_file() and load_matrix(matrix).project:
        return dataclasses.replace(request, project=None, matrix=matrix)
    return dataclasses.replace(request, project=folder, targets=request.targets or ["pytest"])


def _find_route(lab: Lab, first: str | None, last: str | None, *, every: bool) -> Upgrade:
    folder = lab.session.planner.request.targets[0].files.folder
    route = _Route(lab, run_ends(lab, folder, first, last), folder)
    answer = route.answer(every=every)
    setups = filter(None, (answer.safe, answer.proven))
    if gaps := route.gaps(pin for setup in setups for pin in setup.moved):
        unproven = {"highest_safe": None, "safe": None, "doubts": (*gaps, *answer.doubts)}
        return answer.model_copy(update=unproven)
    return answer


class _Route:
    def __init__(self, lab: Lab, ends: Ends, folder: Path) -> None:
        self._session = session = lab.session
        self._ends = ends
        self._standard = standard = ends.standard
        self._trials = Trials(lab, standard)
        start, target = standard.start.column, ends.target.column
        published = published_versions(target, session.locks.index, nightly=False)
        versions = steps_between(start.version, target.version, published)
        self._releases = ReleaseSearch(self._trials, versions, ends.column)
        self._remedies = RemedySearch(self._trials, self._fixed, (self._likely, self._blamed))
        catalogue = session.planner.request.asked.scenarios
        self._symptoms = symptoms_in(Path(catalogue) if catalogue else None)
        self._known = Upgrade(
            project=folder.name,
            start=str(start.version),
            to=str(target.version),
            tests=len(standard.kept),
            set_aside=tuple(
                summaries.obstacle(cause, standard.start, self._symptoms)
                for cause in grouped(standard.set_aside)
            ),
        )

    def answer(self, *, every: bool) -> Upgrade:
        if not self._standard.kept:
            return self._known.model_copy(update={"doubts": tuple(self._why_no_start())})
        releases, standard = self._releases, self._standard
        self._trials.take(standard.start)
        target = self._trials.take(self._ends.target)
        if every:
            self._trials.whole(list(map(releases.column, releases.versions)))
        safe = self._highest_safe(target)
        highest = safe.seen.column.version
        causes = [(cause, target) for cause in grouped(target.breaks)]
        edges = [releases.edge(target.seen.column.version, cause) for cause, _ in causes]
        mended = self._remedies.best(target)
        obstacles = [
            self._obstacle(*each, edge, mended) for each, edge in zip(causes, edges, strict=True)
        ]
        trials = {each: trial for each in releases.versions if (trial := releases.trial(each))}
        above = [trial for version, trial in trials.items() if version > highest]
        used = [fix.words for fix in mended.fixes] if mended else []
        told = [safe, mended.trial] if mended else [safe]
        found = {
            "highest_safe": str(highest),
            "compared": Compared.of(target.contrasts),
            "causes": (*obstacles, *self._stopping_the_next(above, target, obstacles)),
            "remedy": mended and summaries.remedy(mended, standard, self._symptoms),
            "tried": tuple(fix.words for fix in self._remedies.tried if fix.words not in used),
            "safe": summaries.setup(safe, standard),
            "target": summaries.setup(target, standard),
            "releases": tuple(summaries.tried_release(each, standard) for each in trials.values()),
            "not_run": tuple(str(each) for each in releases.versions if each not in trials),
            "doubts": tuple(summaries.doubts(self._trials, above, told)),
        }
        return self._known.model_copy(update=found)

    def gaps(self, moved: Iterable[MovedPin]) -> list[str]:
        """What passes without a dependency may fail with it, so nothing is then called safe."""
        planner, start = self._session.planner, self._standard.start.lock
        required = {Requirement(line).name for line in planner.request.requirements.requirements}
        dropped = (
            f"Not installed: {pin.name}{pin.before}, since {pin.reason}."
            for pin in (*(start.moved if start else ()), *moved)
            if pin.after is None and pin.name in required
        )
        return list(dict.fromkeys([*planner.gaps, *dropped]))

    def _highest_safe(self, target: Trial) -> Trial:
        """It is told at once. Only a failure that proves to be flaky can raise it after that."""
        told = None
        while (safe := self._releases.highest_safe()) not in (told, target):
            if not self.gaps(safe.seen.lock.moved if safe.seen.lock else ()):
                self._session.observer.answered(f"Safe up to {safe.seen.column.version}.")
            self._trials.confirm(target)
            told = safe
        return safe

    def _why_no_start(self) -> Iterator[str]:
        start = self._standard.start
        yield f"No test passes on {start.column.version}, so there is nothing to compare."
        yield from dict.fromkeys([str(start.refusal)] if start.refusal else why_unjudged(start))

    # Causes.

    def _obstacle(
        self, cause: Breaks, trial: Trial, edge: Boundary[Version], mended: Mended | None
    ) -> Obstacle:
        plain = summaries.obstacle(cause, trial.seen, self._symptoms)
        before = self._releases.trial(edge.before)
        package = self._remedies.package_behind(cause, mended)
        suspect = plain.package
        if package is None and (blamed := self._culprits(cause, edge)):
            if TENSORFLOW not in blamed:
                package = ", ".join(blamed)
            elif suspect not in _BOUND:  # Those were not put back, so it may be any of them.
                suspect = "keras" if _passes_through_keras(cause) else TENSORFLOW
        return plain.model_copy(
            update={
                "since": str(edge.after),
                "after": str(edge.before),
                "hidden_before": before is not None and not before.breaks.keys().isdisjoint(cause),
                "package": package or suspect,
                "package_confirmed": package is not None,
            }
        )

    def _stopping_the_next(
        self, above_safe: Sequence[Trial], target: Trial, told: Sequence[Obstacle]
    ) -> Iterator[Obstacle]:
        """What stops the very next release is worth knowing, though the target does not show it."""
        if not above_safe or (trial := above_safe[0]) is target:
            return
        self._trials.confirm(trial)
        release = str(trial.seen.column.version)
        explained = {test for each in told if each.since == release for test in each.tests}
        for cause in grouped(trial.breaks):
            if explained.isdisjoint(cause):
                edge = self._releases.edge(trial.seen.column.version, cause)
                yield self._obstacle(cause, trial, edge, None)

    def _culprits(self, cause: Breaks, edge: Boundary[Version]) -> Packages:
        """Where it began, with the last release's packages. If it stays, it is the release's."""
        before, after = self._releases.trial(edge.before), self._releases.trial(edge.after)
        if not (before and after) or not before.breaks.keys().isdisjoint(cause):
            return ()
        old, new, watched = before.seen.lock, after.seen.lock, samples(cause)
        if not (old and new) or tags.minor_of(old.python) != tags.minor_of(new.python):
            return ()
        swaps = Swaps(self._session.locks, after.seen.column, before.seen.column)

        def tried(mix: Column, units: Packages) -> Trial:
            names = ", ".join(units) if len(units) <= 3 else f"{len(units)} packages"
            return self._trials.some([mix], watched, f"with {names} as on {edge.before}")[0]

        def mends(mix: Column, units: Packages) -> bool:
            trial = tried(mix, units)
            return not trial.unjudged and trial.breaks.keys().isdisjoint(watched)

        loose = tuple(each for each in swaps.differences if each in old.versions.keys() - _BOUND)
        if not loose or tried(whole := swaps.column(swaps.lock_with(loose)), loose).shows(watched):
            return (TENSORFLOW,)
        suspect = next(iter(watched.values())).package or ""
        own = {Requirement(line).name for line in after.seen.column.all_requirements} | {"numpy"}
        return swaps.culprits(mends, loose, [{suspect}, own]) if mends(whole, loose) else ()

    # Remedies.

    def _fixed(self, chosen: Sequence[Fix]) -> Column:
        return remedies.applied(self._ends.target.column, chosen, self._session.options.variables)

    def _likely(self, cause: Breaks, trial: Trial) -> Iterator[Fix]:
        name, broken = next(iter(cause.items()))
        good, now = self._releases.last_good(name), trial.seen.lock
        if good and now and broken.stage is not Stage.INSTALL:
            yield from remedies.likely_fixes(broken, good, now, self._session.locks.index)

    def _blamed(self, cause: Breaks, trial: Trial) -> Iterator[Fix]:
        target = self._ends.target.column
        good, now = self._releases.last_good(next(iter(cause))), trial.seen.lock
        if good and now and self._trials.known[target].shows(cause):
            for name in self._culprits(cause, self._releases.edge(target.version, cause)):
                yield from remedies.fixes_of(name, good, now, self._session.locks.index)


def _passes_through_keras(cause: Breaks) -> bool:
    witness = next(iter(cause.values())).witness
    attempts = witness.logs if isinstance(witness, Result) else ()
    return any("site-packages/keras/" in attempt.log for attempt in attempts)
