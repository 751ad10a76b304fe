"""Try fixes on the target release, one on top of another, and keep those that are seen to work."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from harness.engine.config.column import Column
from harness.lab import search
from harness.outcomes import Cause
from harness.tools.upgrade.breaks import Break, Breaks, grouped, samples
from harness.tools.upgrade.fixes import Fix
from harness.tools.upgrade.trials import Trial, Trials

MOST_TRIES = 12

Fixes = tuple[Fix, ...]
Proposals = Callable[[Breaks, Trial], Iterator[Fix]]
"""For one cause, as that trial shows it."""


@dataclass(frozen=True)
class Mended:
    fixes: Fixes
    trial: Trial
    """Of the whole suite."""


class RemedySearch:
    def __init__(
        self,
        trials: Trials,
        column: Callable[[Sequence[Fix]], Column],
        sources: Sequence[Proposals],
    ) -> None:
        """A later one of `sources` costs more, and is asked only when the others have run out."""
        self.tried: list[Fix] = []
        self._trials = trials
        self._column = column
        self._sources = sources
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
        taken = {fix.installs for fix in fixes}
        for source in self._sources:
            for cause in grouped(breaks):
                fresh = (fix for fix in source(cause, trial) if fix not in self.tried)
                yield from (fix for fix in fresh if fix.installs not in taken)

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
