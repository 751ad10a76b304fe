"""Find the package behind a cause, by giving the release where it began its last one's packages."""

from collections.abc import Sequence

from packaging.requirements import Requirement

from harness.engine.config.column import Column
from harness.engine.environments import splice, tags
from harness.engine.environments.lock import Lock
from harness.engine.environments.locks import Locks
from harness.engine.environments.releases import COMPANIONS
from harness.lab import subsets
from harness.tools.upgrade.breaks import Breaks, samples
from harness.tools.upgrade.trials import Trial, Trials

# Each release needs its own of these, so a mix with an older one fails for that reason.
BOUND = {splice.TENSORFLOW, splice.INTERPRETER, "keras", "ml-dtypes", "protobuf", *COMPANIONS}


def culprits(
    cause: Breaks, before: Trial, after: Trial, trials: Trials, locks: Locks
) -> Sequence[str] | None:
    """None if it cannot be told. It is the release's own if it stays with all else put back."""
    old, new = before.ran.lock, after.ran.lock
    if old is None or new is None or tags.minor_of(old.python) != tags.minor_of(new.python):
        return None
    watched = samples(cause)

    def mix(units: Sequence[str]) -> Trial:
        names = ", ".join(units) if len(units) <= 3 else f"{len(units)} packages"
        label = f"with {names} as on {before.ran.column.version}"
        return trials.some([_column(after, new, old, units, locks)], watched, label)[0]

    def mends(units: Sequence[str]) -> bool:
        trial = mix(units)
        return not trial.unjudged and trial.breaks.keys().isdisjoint(watched)

    loose = [each for each in splice.differences(old, new) if each in old.versions.keys() - BOUND]
    if not loose or mix(loose).shows(watched):
        return (splice.TENSORFLOW,)
    if not mends(loose):
        return None
    suspect = next(iter(watched.values())).package
    own = {Requirement(line).name for line in after.ran.column.all_requirements} | {"numpy"}
    likelier = ([each for each in loose if each in names] for names in ({suspect}, own))
    return subsets.smallest(next((few for few in likelier if few and mends(few)), loose), mends)


def _column(after: Trial, new: Lock, old: Lock, units: Sequence[str], locks: Locks) -> Column:
    return locks.adopt(splice.splice(new, old, units), after.ran.column)
