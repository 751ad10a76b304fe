"""Mix two environments a package at a time, to find the packages that make a difference."""

import functools
from collections.abc import Callable, Collection, Iterable, Sequence

from harness.engine.config.column import Column
from harness.engine.environments.lock import Lock, differences, splice
from harness.engine.environments.locks import Locks
from harness.lab import search

Packages = tuple[str, ...]


class Swaps:
    """The `base` environment, with some packages as the `donor` has them."""

    def __init__(self, locks: Locks, base: Column, donor: Column) -> None:
        self._locks = locks
        self._ends = {end: locks.get(end) for end in (base, donor)}
        self.base, self.donor = self._ends[base], self._ends[donor]
        self.differences = tuple(differences(self.base, self.donor))

    def lock_with(self, packages: Collection[str]) -> Lock:
        return splice(self.base, self.donor, packages)

    def column(self, mix: Lock) -> Column:
        """A mix that equals an end is that end, whose result is known."""
        for end, lock in self._ends.items():
            if lock.digest == mix.digest:
                return end
        owner = next(end for end, lock in self._ends.items() if lock.request == mix.request)
        return self._locks.adopt(mix, owner)

    def culprits(
        self,
        flips: Callable[[Column, Packages], bool],
        among: Sequence[str],
        likely: Iterable[Collection[str]],
    ) -> Packages:
        """A smallest set that flips the result. The `likely` sets are tried first."""

        @functools.cache
        def does_flip(packages: Packages) -> bool:
            return flips(self.column(self.lock_with(packages)), packages)

        guesses = (tuple(each for each in among if each in names) for names in likely)
        found = search.smallest(next((g for g in guesses if g and does_flip(g)), among), does_flip)
        return found if does_flip(found) else ()
