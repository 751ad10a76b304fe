"""Searches that know nothing of TensorFlow: where a sequence changes, and which changes matter.

Both go on when some of their items cannot be judged.
"""

import functools
import itertools
from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")
Probe = Callable[[T], Hashable | None]
"""An item's state, or None when it cannot be judged. It is asked about an item more than once."""


@dataclass(frozen=True)
class Boundary(Generic[T]):
    """Two items in different states, with nothing between them but `unknown` ones."""

    before: T
    after: T
    unknown: tuple[T, ...] = ()


def between(items: Sequence[T], probe: Probe[T]) -> list[Boundary[T]]:
    """The changes that lead from the first item's state to the last's, both of which are known."""
    if probe(items[0]) == probe(items[-1]):
        return []
    last = len(items) - 1
    for middle in sorted(range(1, last), key=lambda at: abs(2 * at - last)):
        if probe(items[middle]) is not None:
            return between(items[: middle + 1], probe) + between(items[middle:], probe)
    return [Boundary(items[0], items[-1], tuple(items[1:-1]))]


def around(items: Sequence[T], start: int, probe: Probe[T]) -> list[Boundary[T]]:
    """The edges of the stretch that shares the state of `items[start]`. An open end has none."""
    return [edge for later in (False, True) for edge in outwards(items, start, probe, later=later)]


def outwards(
    items: Sequence[T],
    start: int,
    probe: Probe[T],
    *,
    later: bool,
    stops: Container[T] | None = None,
    patience: int | None = None,
) -> list[Boundary[T]]:
    """The stretch's edge on one side, if it has one.

    Strides land only on `stops`. After `patience` unknown items in a row, none beyond is tried.
    """
    state = probe(items[start])

    def is_inside(item: T) -> bool | None:
        return None if (found := probe(item)) is None else found == state

    ahead = range(start + 1, len(items)) if later else range(start - 1, -1, -1)
    places = [start, *(at for at in ahead if stops is None or items[at] in stops)]
    ends = sorted(_bracket(places, lambda at: is_inside(items[at]), patience))
    return between(items[ends[0] : ends[1] + 1], is_inside) if ends else []


def _bracket(
    items: Sequence[T], is_inside: Callable[[T], bool | None], patience: int | None
) -> Sequence[T]:
    """An item inside and one outside, found by strides that double."""
    inside, stride, end = 0, 1, len(items)
    while inside < end - 1:
        target = min(inside + stride, end - 1)
        known = (at for at in range(target, end)[:patience] if is_inside(items[at]) is not None)
        if (reached := next(known, None)) is None:
            end, stride = target, max((target - inside) // 2, 1)
        elif is_inside(items[reached]):
            inside, stride = reached, stride * 2
        else:
            return items[inside], items[reached]
    return ()


def likely_first(
    changes: Sequence[T], flips: Callable[[tuple[T, ...]], bool], likely: Iterable[Container[T]]
) -> tuple[T, ...]:
    """A smallest set that flips, if there is one. The `likely` sets are tried first."""
    flips = functools.cache(flips)
    guesses = (tuple(each for each in changes if each in guess) for guess in likely)
    found = smallest(next((each for each in guesses if each and flips(each)), changes), flips)
    return found if flips(found) else ()


def smallest(changes: Sequence[T], flips: Callable[[tuple[T, ...]], bool | None]) -> tuple[T, ...]:
    """Delta debugging. All of `changes` together must flip; None, for unknown, counts as not.

    No one change can be left out of the answer and leave a set that is known to flip.
    """
    kept = tuple(changes)
    pieces = 2
    while len(kept) > 1:
        pieces = min(pieces, len(kept))
        cuts = [len(kept) * piece // pieces for piece in range(pieces + 1)]
        spans = list(itertools.pairwise(cuts))
        parts = (kept[start:end] for start, end in spans)
        rests = (kept[:start] + kept[end:] for start, end in spans if pieces > 2)
        if part := next(filter(flips, parts), None):
            kept, pieces = part, 2
        elif rest := next(filter(flips, rests), None):
            kept, pieces = rest, pieces - 1
        elif pieces == len(kept):
            break
        else:
            pieces *= 2
    return kept
