"""Shrink a set of changes to a smallest part that still has an effect."""

import itertools
from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")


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
