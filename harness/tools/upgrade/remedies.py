"""Find changes to an environment that mend tests, with no change to their code."""

import dataclasses
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from packaging.requirements import Requirement
from packaging.version import Version

from harness.engine.config.axes import TENSORFLOW_NAME
from harness.engine.config.column import Column
from harness.engine.environments import tags
from harness.engine.environments.index import Index
from harness.engine.environments.lock import Lock
from harness.lab import search
from harness.outcomes import Cause
from harness.tools.upgrade.breaks import Break, Breaks, Stage, grouped, samples
from harness.tools.upgrade.trials import ReleaseSearch, Trial, concerns_keras, steps_between

LEGACY_KERAS = "TF_USE_LEGACY_KERAS"
MOST_TRIES = 12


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


Fixes = tuple[Fix, ...]
KERAS_2 = Fix("keras", "tf-keras", "keep Keras 2", ((LEGACY_KERAS, "1"),))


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


@dataclass(frozen=True)
class Mended:
    fixes: Fixes
    trial: Trial
    """Of the whole suite."""


class RemedySearch:
    def __init__(self, releases: ReleaseSearch, target: Column) -> None:
        self.tried: list[Fix] = []
        self._releases, self._trials, self._target = releases, releases.trials, target
        self._session = releases.trials.lab.session
        self._moved_by: dict[str, Fix] = {}

    def best(self, target: Trial) -> Mended | None:
        """The one that leaves the fewest tests broken, if any leaves fewer than there were."""
        best = last = Mended((), target)
        watched: Breaks = {}
        while last.trial.breaks and not last.trial.unjudged:
            watched |= samples(last.trial.breaks)
            fixes = self._pruned(self._grown(last.fixes, watched), watched)
            if set(fixes) <= set(last.fixes):
                break
            last = Mended(fixes, self._trials.whole([self._column(fixes)], _label(fixes))[0])
            self._trials.confirm(last.trial)
            if not last.trial.unjudged and len(last.trial.breaks) < len(best.trial.breaks):
                best = last
        return best if best.fixes else None

    def package_behind(self, cause: Mapping[str, Break], mended: Mended | None) -> str | None:
        """That of the fix which made the cause go away, if its tests passed in the end."""
        for name in cause:
            fix = self._moved_by.get(name)
            if fix and mended and fix in mended.fixes and name not in mended.trial.breaks:
                return fix.package
        return None

    def _grown(self, fixes: Fixes, watched: Breaks) -> Fixes:
        """A fix is kept if a test gets further with it, since one cause may hide the next."""
        while len(self.tried) < MOST_TRIES:
            trial = self._run(fixes, watched)
            before = {name: trial.breaks[name] for name in watched if name in trial.breaks}
            if not (fix := next(self._proposals(before, trial, fixes), None)):
                break
            self.tried.append(fix)
            fix = self._mildest(fixes, fix, before, watched)
            after = self._run((*fixes, fix), watched)
            if further := _further(before, after, watched):
                fixes = (*fixes, fix)
                self._moved_by = dict.fromkeys(further, fix) | self._moved_by
        return fixes

    def _mildest(self, fixes: Fixes, fix: Fix, before: Breaks, watched: Breaks) -> Fix:
        """That still does the good that the whole step does. To crash a test is none."""
        after = self._run((*fixes, fix), watched)
        worse = {name for name, now in after.breaks.items() if _fell_back(before.get(name), now)}
        gone = {
            name: each
            for name, each in before.items()
            if after.shows({name: each}) is False and name not in worse
        }

        def shows(step: Fix | None) -> bool | None:
            return self._run((*fixes, step), watched).shows(gone) if step else True

        edges = search.between([fix, *fix.milder, None], shows) if gone else []
        return edges[0].before or fix if edges else fix

    def _proposals(self, breaks: Breaks, trial: Trial, fixes: Fixes) -> Iterator[Fix]:
        """To blame a package costs runs, so it is done only when the likely fixes have run out."""
        taken, causes = {fix.installs for fix in fixes}, grouped(breaks)
        for blames, cause in itertools.product((False, True), causes):
            for fix in self._fixes_for(cause, trial.seen.lock, blames=blames):
                if fix not in self.tried and fix.installs not in taken:
                    yield fix

    def _fixes_for(self, cause: Breaks, now: Lock | None, *, blames: bool) -> Iterator[Fix]:
        name, broken = next(iter(cause.items()))
        releases, index = self._releases, self._session.locks.index
        if not (now and (good := releases.last_good(name))):
            return
        if not blames and broken.stage is not Stage.INSTALL:
            yield from likely_fixes(broken, good, now, index)
        elif blames and self._trials.known[self._target].shows(cause):
            for package in releases.culprits(cause, releases.edge(self._target.version, cause)):
                yield from fixes_of(package, good, now, index)

    def _pruned(self, fixes: Fixes, watched: Breaks) -> Fixes:
        """Without those that only turned one failure into another."""
        broken = self._run(fixes, watched).breaks.keys() & watched
        for fix in fixes:
            others = tuple(each for each in fixes if each != fix)
            is_needed = any(self._moved_by.get(name) == fix for name in watched.keys() - broken)
            if not is_needed:
                without = self._run(others, watched)
                if not without.unjudged and without.breaks.keys() & watched <= broken:
                    fixes = others
        return fixes

    def _run(self, fixes: Fixes, watched: Breaks) -> Trial:
        return self._trials.some([self._column(fixes)], watched, _label(fixes))[0]

    def _column(self, fixes: Fixes) -> Column:
        target, given = self._target, self._session.options.variables
        variables = dict(pair for fix in fixes for pair in fix.variables) | dict(target.variables)
        own = sorted((name, value) for name, value in variables.items() if name not in given)
        added = target.adding([fix.requirement for fix in fixes])
        return dataclasses.replace(added, variables=tuple(own))


def _further(before: Breaks, after: Trial, watched: Breaks) -> list[str]:
    """The tests that got further, provided that none fell back."""
    now = {name: after.breaks[name] for name in watched if name in after.breaks}
    if after.unjudged or any(_fell_back(before.get(name), each) for name, each in now.items()):
        return []
    return [name for name, each in before.items() if not each.is_like(now.get(name))]


def _fell_back(before: Break | None, now: Break) -> bool:
    if before is None or now.stage != before.stage:
        return before is None or now.stage < before.stage
    return now.witness.cause in (Cause.SIGNAL, Cause.TIMEOUT) and not before.is_like(now)


def _label(fixes: Fixes) -> str:
    settings = (f"{name}={value}" for fix in fixes for name, value in fix.variables)
    return f"with {', '.join([*(fix.requirement for fix in fixes), *settings])}" if fixes else ""
