"""Make the records of an upgrade's answer from its trials."""

from collections.abc import Iterator, Sequence

from harness.engine.config.credentials import shown
from harness.engine.environments import tags
from harness.engine.environments.lock import INTERPRETER, Lock, MovedPin
from harness.engine.results import words
from harness.engine.results.records import Result
from harness.lab.comparator import Compared
from harness.lab.lab import Observed
from harness.logs import without_our_folders
from harness.tools.diff.compare import warnings_added
from harness.tools.explain.answer import match_for
from harness.tools.explain.search import KnownSymptom, hits_in
from harness.tools.upgrade.answer import Obstacle, Remedy, Setup, TriedRelease
from harness.tools.upgrade.breaks import Breaks, Standard, grouped, why_unjudged
from harness.tools.upgrade.remedies import Mended
from harness.tools.upgrade.trials import Trial, Trials


def obstacle(cause: Breaks, seen: Observed, symptoms: list[KnownSymptom]) -> Obstacle:
    first = next(iter(cause.values()))
    witness, version = first.witness, seen.column.version
    result = witness if isinstance(witness, Result) else None
    hits = hits_in(result, symptoms) if result else ()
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


def setup(trial: Trial, standard: Standard) -> Setup | None:
    start, seen = standard.start, trial.seen
    if seen.lock is None or start.lock is None:
        return None
    failed = {name for name, row in seen.rows.items() if not row.outcome.has_ended_well}
    passed = [name for name in standard.kept if name not in trial.breaks and name not in failed]
    return Setup(
        tensorflow=str(seen.column.version),
        python=seen.lock.python,
        passed=len(passed),
        moved=(*_python_moved(start.lock, seen.lock), *seen.lock.moved),
        warnings=warnings_added([({"": dict(start.rows)}, {"": dict(seen.rows)})]),
        compared=Compared.of(trial.contrasts),
        drifts=tuple(
            f"{each.sides[0].case}: {number.text}"
            for each in trial.contrasts
            for number in (*each.numbers.moved, *each.numbers.improved)
        ),
        notes=tuple(
            f"{each.sides[0].case}: {note}"
            for each in trial.contrasts
            for note in each.numbers.notes
        ),
        packages={each.name: each.version for each in seen.lock.packages},
        env={name: shown(name, value) for name, value in seen.column.variables},
        measured=trial.measured,
    )


def remedy(mended: Mended, standard: Standard, symptoms: list[KnownSymptom]) -> Remedy | None:
    trial = mended.trial
    if not (where := setup(trial, standard)):
        return None
    moved = (pin.name for pin in where.moved if pin.name in where.packages)
    names = dict.fromkeys([*(fix.installs for fix in mended.fixes), *moved])
    return Remedy(
        requirements=tuple(f"{name}=={where.packages[name]}" for name in names),
        env=dict(pair for fix in mended.fixes for pair in fix.variables),
        verified=not (trial.breaks or trial.doubts),
        steps=tuple(fix.words for fix in mended.fixes),
        left=tuple(obstacle(cause, trial.seen, symptoms) for cause in grouped(trial.breaks)),
        setup=where,
    )


def tried_release(trial: Trial, standard: Standard) -> TriedRelease:
    broken = {name for name, each in trial.breaks.items() if not each.is_measured}
    return TriedRelease(
        tensorflow=str(trial.seen.column.version),
        whole=trial.is_whole,
        tests=len(broken.union(standard.kept if trial.is_whole else trial.asked)),
        broken=len(broken),
        worse=tuple(each.message for each in trial.breaks.values() if each.is_measured),
        unjudged=trial.unjudged,
    )


def doubts(trials: Trials, above_safe: Sequence[Trial], told: Sequence[Trial]) -> Iterator[str]:
    """`told` are the trials of which the answer says that they pass."""
    start = trials.standard.start
    for reason in dict.fromkeys(why_unjudged(start)):
        yield f"Not all could be run on {start.column.version}: {reason.rstrip('.')}."
    for trial in (trial for trial in above_safe if trial.unjudged):
        yield f"{trial.label} could not be judged: {str(trial.unjudged).rstrip('.')}."
    for trial in dict.fromkeys(told):
        yield from (f"Not compared on {trial.label}: {each.rstrip('.')}." for each in trial.doubts)
    for label in dict.fromkeys(trials.flaky.values()):
        names = [name for name, where in trials.flaky.items() if where == label]
        yield f"Flaky on {label}, and left out from there on: {words.listed(names)}."


def _python_moved(start: Lock, lock: Lock) -> Iterator[MovedPin]:
    old, new = (f"3.{tags.minor_of(each.python)}" for each in (start, lock))
    if old != new:
        reason = "the usual one for that release; --python names another"
        yield MovedPin(name=INTERPRETER, before=f"=={old}", after=new, reason=reason)
