"""Search the releases up to the target: for where a cause began, and for the highest safe one."""

from collections.abc import Callable, Mapping, Sequence

from packaging.version import Version

from harness.engine.config.column import Column
from harness.engine.environments.lock import Lock
from harness.lab import search
from harness.lab.search import Boundary
from harness.tools.upgrade.breaks import Break, Breaks, samples
from harness.tools.upgrade.trials import Trial, Trials

KERAS_3 = Version("2.16.0.dev0")
"""From here on TensorFlow brings Keras 3."""


def steps_between(start: Version, target: Version, published: Sequence[Version]) -> list[Version]:
    """The ends, and the newest patch of each minor between them."""
    patches = {each.release[:2]: each for each in sorted(published) if start < each < target}
    patches.pop(target.release[:2], None)
    return sorted({start, *patches.values(), target})


def concerns_keras(broken: Break) -> bool:
    """Numbers say nothing of where they come from, and Keras 3 has moved the most."""
    return bool(broken.moved) or "keras" in f"{broken.package} {broken.message}".lower()


class ReleaseSearch:
    def __init__(
        self, trials: Trials, versions: Sequence[Version], column: Callable[[Version], Column]
    ) -> None:
        """The first and the last of `versions` have been run whole."""
        self.versions = versions
        self.column = column
        self._trials = trials
        self._watched: Breaks = {}

    def trial(self, version: Version) -> Trial | None:
        return self._trials.known.get(self.column(version))

    def highest_safe(self) -> Trial:
        """A project may break, recover and break again, so each step down follows one failure."""
        version, too_noisy = self.versions[-1], 0
        (trial,) = self._trials.whole([self.column(version)])
        while version > self.versions[0] and not (trial.is_whole and trial.is_clean):
            if trial.breaks:
                certain = {name: each for name, each in trial.breaks.items() if each.is_certain}
                self._watched |= samples(trial.breaks)
                version = self.edge(version, certain or trial.breaks).before
            elif trial.unjudged:
                # Noise that has spent two budgets would spend one on every release below.
                too_noisy += bool(trial.measured)
                version = self.versions[self.versions.index(version) - 1 if too_noisy < 2 else 0]
            trial = self._examined(version)
        return trial

    def edge(self, version: Version, breaks: Mapping[str, Break]) -> Boundary[Version]:
        """Where the first of these began, all of which `version` shows."""
        cause = samples(breaks)
        self._watched |= cause  # One run of a release then answers for every cause.
        span = self._narrowed(version, cause)
        likely = [span[at : at + 2] for at in range(len(span) - 1) if span[at] < KERAS_3]
        if likely and likely[-1][1] >= KERAS_3 and any(map(concerns_keras, cause.values())):
            self._trials.some(list(map(self.column, likely[-1])), self._watched)
            span = self._narrowed(version, cause)

        def shows(each: Version) -> bool | None:
            if each in (span[0], span[-1]):
                return each == span[-1]
            return self._trials.some([self.column(each)], self._watched)[0].shows(cause)

        return search.between(span, shows)[-1]

    def last_good(self, name: str) -> Lock | None:
        """Of the highest release on which that test was seen to pass."""
        for trial in filter(None, map(self.trial, reversed(self.versions))):
            has_run = trial.is_whole or name in trial.asked
            if has_run and name not in trial.breaks and not trial.unjudged:
                return trial.seen.lock
        return None

    def _examined(self, version: Version) -> Trial:
        """Whole, unless the tests that have run there already rule it out."""
        trial = self.trial(version)
        if trial and not any(each.is_certain for each in trial.breaks.values()):
            self._trials.confirm(trial)
        if trial and not trial.is_clean:
            return trial
        return self._trials.whole([self.column(version)])[0]

    def _narrowed(self, version: Version, cause: Breaks) -> Sequence[Version]:
        """From the nearest release known to lack the cause, to the first known to show it."""
        high = self.versions.index(version)
        for at in range(high - 1, 0, -1):
            trial = self.trial(self.versions[at])
            if (state := trial.shows(cause) if trial else None) is False:
                return self.versions[at : high + 1]
            high = at if state else high
        return self.versions[: high + 1]
