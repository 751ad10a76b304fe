"""An upgrade from start to end: both ends, the highest safe release, the causes, the remedy."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

from harness.engine.config.credentials import shown
from harness.engine.config.matrix import load_matrix
from harness.engine.config.notebook import is_notebook
from harness.engine.config.options import Request, listed
from harness.engine.environments import tags
from harness.engine.environments.lock import INTERPRETER, TENSORFLOW, Lock, MovedPin
from harness.engine.environments.releases import published_versions
from harness.engine.results import words
from harness.engine.results.records import Result
from harness.engine.running.observer import Observer
from harness.engine.running.session import open_session
from harness.errors import UsageError
from harness.lab.comparator import Compared
from harness.lab.lab import Lab, Observed
from harness.lab.search import Boundary
from harness.logs import without_our_folders
from harness.tools.diff.compare import warnings_added
from harness.tools.explain.answer import match_for
from harness.tools.explain.search import hits_in, symptoms_in
from harness.tools.upgrade.answer import Obstacle, Remedy, Setup, TriedRelease, Upgrade
from harness.tools.upgrade.breaks import Breaks, grouped, why_unjudged
from harness.tools.upgrade.ends import Ends, run_ends
from harness.tools.upgrade.freeze import check_replaceable, is_mere_output, write_requirements
from harness.tools.upgrade.remedies import Mended, RemedySearch
from harness.tools.upgrade.trials import BOUND, ReleaseSearch, Trial, Trials, steps_between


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
        lab = Lab(session, reuse=resume, locks_first=True)
        folder = session.planner.request.targets[0].files.folder
        answer = _Route(lab, run_ends(lab, folder, *ends), folder).answer(every=every)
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
        self._remedies = RemedySearch(self._releases, target)
        catalogue = session.planner.request.asked.scenarios
        self._symptoms = symptoms_in(Path(catalogue) if catalogue else None)
        self._known = Upgrade(
            project=folder.name,
            start=str(start.version),
            to=str(target.version),
            tests=len(standard.kept),
            set_aside=self._obstacles(standard.set_aside, standard.start),
        )

    def answer(self, *, every: bool) -> Upgrade:
        found = self._search(every) if self._standard.kept else {"doubts": self._why_no_start()}
        answer = self._known.model_copy(update=found)
        setups = filter(None, (answer.safe, answer.proven))
        if gaps := self._gaps(pin for setup in setups for pin in setup.moved):
            unproven = {"highest_safe": None, "safe": None, "doubts": (*gaps, *answer.doubts)}
            return answer.model_copy(update=unproven)
        return answer

    def _search(self, every: bool) -> dict[str, object]:
        releases = self._releases
        self._trials.take(self._standard.start)
        target = self._trials.take(self._ends.target)
        if every:
            self._trials.whole(list(map(releases.column, releases.versions)))
        safe = self._highest_safe(target)
        edges = [(cause, releases.edge(target.version, cause)) for cause in grouped(target.breaks)]
        mended = self._remedies.best(target)
        obstacles = [self._explained(cause, target, edge, mended) for cause, edge in edges]
        trials = {each: trial for each in releases.versions if (trial := releases.trial(each))}
        above = [trial for version, trial in trials.items() if version > safe.version]
        used = [fix.words for fix in mended.fixes] if mended else []
        return {
            "highest_safe": str(safe.version),
            "compared": Compared.of(target.contrasts),
            "causes": (*obstacles, *self._stopping_the_next(above, target, obstacles)),
            "remedy": mended and self._remedy(mended),
            "tried": tuple(fix.words for fix in self._remedies.tried if fix.words not in used),
            "safe": self._setup(safe),
            "target": self._setup(target),
            "releases": tuple(map(self._tried, trials.values())),
            "not_run": tuple(str(each) for each in releases.versions if each not in trials),
            "doubts": tuple(self._doubts(above, [safe, mended.trial] if mended else [safe])),
        }

    def _gaps(self, moved: Iterable[MovedPin]) -> list[str]:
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
            if not self._gaps(safe.seen.lock.moved if safe.seen.lock else ()):
                self._session.observer.answered(f"Safe up to {safe.version}.")
            self._trials.confirm(target)
            told = safe
        return safe

    def _why_no_start(self) -> tuple[str, ...]:
        start = self._standard.start
        why = dict.fromkeys([str(start.refusal)] if start.refusal else why_unjudged(start))
        return f"No test passes on {start.column.version}, so there is nothing to compare.", *why

    # Causes.

    def _explained(
        self, cause: Breaks, trial: Trial, edge: Boundary[Version], mended: Mended | None
    ) -> Obstacle:
        plain = self._obstacle(cause, trial.seen)
        before = self._releases.trial(edge.before)
        package = self._remedies.package_behind(cause, mended)
        suspect = plain.package
        if package is None and (blamed := self._releases.culprits(cause, edge)):
            if TENSORFLOW not in blamed:
                package = ", ".join(blamed)
            elif suspect not in BOUND:  # Those were not put back, so it may be any of them.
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
        begun = (each for each in told if each.since == str(trial.version))
        explained = {test for each in begun for test in each.tests}
        for cause in grouped(trial.breaks):
            if explained.isdisjoint(cause):
                edge = self._releases.edge(trial.version, cause)
                yield self._explained(cause, trial, edge, None)

    # The records of the answer.

    def _obstacles(self, breaks: Breaks, seen: Observed) -> tuple[Obstacle, ...]:
        return tuple(self._obstacle(cause, seen) for cause in grouped(breaks))

    def _obstacle(self, cause: Breaks, seen: Observed) -> Obstacle:
        first = next(iter(cause.values()))
        witness, version = first.witness, seen.column.version
        result = witness if isinstance(witness, Result) else None
        hits = hits_in(result, self._symptoms) if result else ()
        is_tensorflow = seen.lock is not None and first.package == seen.lock.distribution
        return Obstacle(
            message=without_our_folders(first.message or words.got(first.row)),
            outcome=witness.outcome,
            tests=tuple(cause),
            numbers=tuple(each.text for each in first.moved),
            seen_on=str(version),
            location=witness.location,
            package="tensorflow" if is_tensorflow else first.package,
            known=tuple(
                match_for(hit, version) for hit in hits if hit.sought.is_fatal and not hit.settle
            ),
            command=result and result.command,
        )

    def _setup(self, trial: Trial) -> Setup | None:
        start, seen = self._standard.start, trial.seen
        if seen.lock is None or start.lock is None:
            return None
        failed = {name for name, row in seen.rows.items() if not row.outcome.has_ended_well}
        numbers = {each.sides[0].case: each.numbers for each in trial.contrasts}
        return Setup(
            tensorflow=str(seen.column.version),
            python=seen.lock.python,
            passed=len(self._standard.kept.keys() - trial.breaks.keys() - failed),
            moved=(*_python_moved(start.lock, seen.lock), *seen.lock.moved),
            warnings=warnings_added([({"": dict(start.rows)}, {"": dict(seen.rows)})]),
            compared=Compared.of(trial.contrasts),
            drifts=tuple(
                f"{name}: {number.text}"
                for name, each in numbers.items()
                for number in (*each.moved, *each.improved)
            ),
            notes=tuple(f"{name}: {note}" for name, each in numbers.items() for note in each.notes),
            packages={each.name: each.version for each in seen.lock.packages},
            env={name: shown(name, value) for name, value in seen.column.variables},
            measured=trial.measured,
        )

    def _remedy(self, mended: Mended) -> Remedy | None:
        trial = mended.trial
        if not (where := self._setup(trial)):
            return None
        moved = (pin.name for pin in where.moved if pin.name in where.packages)
        names = dict.fromkeys([*(fix.installs for fix in mended.fixes), *moved])
        return Remedy(
            requirements=tuple(f"{name}=={where.packages[name]}" for name in names),
            env=dict(pair for fix in mended.fixes for pair in fix.variables),
            verified=not (trial.breaks or trial.doubts),
            steps=tuple(fix.words for fix in mended.fixes),
            left=self._obstacles(trial.breaks, trial.seen),
            setup=where,
        )

    def _tried(self, trial: Trial) -> TriedRelease:
        broken = {name for name, each in trial.breaks.items() if not each.is_measured}
        return TriedRelease(
            tensorflow=str(trial.version),
            whole=trial.is_whole,
            tests=len(broken.union(self._standard.kept if trial.is_whole else trial.asked)),
            broken=len(broken),
            worse=tuple(each.message for each in trial.breaks.values() if each.is_measured),
            unjudged=trial.unjudged,
        )

    def _doubts(self, above_safe: Sequence[Trial], told: Sequence[Trial]) -> Iterator[str]:
        """`told` are the trials of which the answer says that they pass."""
        start, flaky = self._standard.start, self._trials.flaky
        for reason in dict.fromkeys(why_unjudged(start)):
            yield f"Not all could be run on {start.column.version}: {reason.rstrip('.')}."
        for trial in (trial for trial in above_safe if trial.unjudged):
            yield f"{trial.label} could not be judged: {str(trial.unjudged).rstrip('.')}."
        for trial in dict.fromkeys(told):
            for each in trial.doubts:
                yield f"Not compared on {trial.label}: {each.rstrip('.')}."
        for label in dict.fromkeys(flaky.values()):
            names = [name for name, where in flaky.items() if where == label]
            yield f"Flaky on {label}, and left out from there on: {words.listed(names)}."


def _python_moved(start: Lock, lock: Lock) -> Iterator[MovedPin]:
    old, new = (f"3.{tags.minor_of(each.python)}" for each in (start, lock))
    if old != new:
        reason = "the usual one for that release; --python names another"
        yield MovedPin(name=INTERPRETER, before=f"=={old}", after=new, reason=reason)


def _passes_through_keras(cause: Breaks) -> bool:
    witness = next(iter(cause.values())).witness
    attempts = witness.logs if isinstance(witness, Result) else ()
    return any("site-packages/keras/" in attempt.log for attempt in attempts)
