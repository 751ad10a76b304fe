"""The changes to an environment that might mend a test, with no change to its code."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from packaging.requirements import Requirement
from packaging.version import Version

from harness.engine.config.axes import TENSORFLOW_NAME
from harness.engine.config.column import Column
from harness.engine.environments import tags
from harness.engine.environments.index import Index
from harness.engine.environments.lock import Lock
from harness.outcomes import Cause
from harness.tools.upgrade.breaks import Break
from harness.tools.upgrade.timeline import concerns_keras, steps_between

LEGACY_KERAS = "TF_USE_LEGACY_KERAS"


@dataclass(frozen=True)
class Fix:
    package: str
    """What it shows to be the cause, if it works."""
    requirement: str
    words: str
    variables: tuple[tuple[str, str], ...] = ()
    milder: tuple["Fix", ...] = ()
    """The same by smaller and smaller steps. An old SciPy, say, drags NumPy back with it."""

    @property
    def installs(self) -> str:
        return Requirement(self.requirement).name


KERAS_2 = Fix("keras", "tf-keras", "keep Keras 2", ((LEGACY_KERAS, "1"),))


def applied(column: Column, fixes: Sequence[Fix], already_set: Iterable[str]) -> Column:
    variables = dict(pair for fix in fixes for pair in fix.variables) | dict(column.variables)
    own = sorted((name, value) for name, value in variables.items() if name not in already_set)
    added = column.adding([fix.requirement for fix in fixes])
    return dataclasses.replace(added, variables=tuple(own))


def likely_fixes(broken: Break, good: Lock, now: Lock, index: Index) -> Iterator[Fix]:
    """From what the failure says. `good` is the last environment in which the test passed."""
    said = broken.message.lower().replace("_", "-")
    has_keras_3 = Version(now.versions.get("keras", "0")).major >= 3
    if has_keras_3 and concerns_keras(broken) and _had_keras_2(good):
        yield KERAS_2
    for name in sorted(good.versions.keys() - now.versions.keys()):
        if name in said and not TENSORFLOW_NAME.fullmatch(name):
            yield from fixes_of(name, good, now, index)
    if broken.package:
        yield from fixes_of(broken.package, good, now, index)
    if broken.witness.cause is Cause.SIGNAL:  # Compiled code that meets another NumPy than its own.
        yield from fixes_of("numpy", good, now, index)
    if has_keras_3:
        yield KERAS_2


def fixes_of(name: str, good: Lock, now: Lock, index: Index) -> Iterator[Fix]:
    """Once that package is suspected."""
    old, new = good.versions.get(name), now.versions.get(name)
    if TENSORFLOW_NAME.fullmatch(name) or (name == "keras" and _had_keras_2(good)):
        return
    if old and not new:
        yield Fix(name, name, f"add {name}, which no longer comes with the release")
    elif old and new and Version(old) < Version(new):
        if _has_wheel(name, old, now, index):
            minors = steps_between(Version(old), Version(new), index.versions(name))[:-1]
            first, *milder = (Fix(name, f"{name}<={each}", f"hold {name} back") for each in minors)
            yield dataclasses.replace(first, milder=tuple(milder))
    elif new and any(each > Version(new) for each in index.versions(name)):
        yield Fix(name, f"{name}>{new}", f"take a newer {name}")


def _had_keras_2(lock: Lock) -> bool:
    return Version(lock.versions.get("keras", "0")).major < 3


def _has_wheel(name: str, version: str, now: Lock, index: Index) -> bool:
    """To compile an old one for a new Python takes minutes, and fails."""
    wheels = [each.tags for each in index.wheels(name) if each.version == Version(version)]
    fitting = tags.ranking(now.request.platform, now.python).keys()
    return not wheels or any(not fitting.isdisjoint(each) for each in wheels)
