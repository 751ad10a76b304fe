"""Find where a sequence changes state, when some of its items have no known state."""

from collections.abc import Callable, Hashable, Iterator, Sequence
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
    for middle in _from_the_middle(len(items)):
        if probe(items[middle]) is not None:
            return between(items[: middle + 1], probe) + between(items[middle:], probe)
    return [Boundary(items[0], items[-1], tuple(items[1:-1]))]


def around(items: Sequence[T], start: int, probe: Probe[T]) -> list[Boundary[T]]:
    """The edges of the stretch that shares the state of `items[start]`. An open end has none."""
    state = probe(items[start])

    def is_inside(item: T) -> bool | None:
        return None if (found := probe(item)) is None else found == state

    earlier = _bracket(items[start::-1], is_inside)[::-1]
    later = _bracket(items[start:], is_inside)
    return [boundary for span in (earlier, later) if span for boundary in between(span, is_inside)]


def _bracket(items: Sequence[T], is_inside: Callable[[T], bool | None]) -> Sequence[T]:
    """From an item inside to one outside, found by strides that double."""
    inside, stride = 0, 1
    while True:
        target = min(inside + stride, len(items) - 1)
        candidates = [*range(target, len(items)), *range(target - 1, inside, -1)]
        known = (at for at in candidates if at > inside and is_inside(items[at]) is not None)
        if (reached := next(known, None)) is None:
            return ()
        if not is_inside(items[reached]):
            return items[inside : reached + 1]
        inside, stride = reached, stride * 2


def _from_the_middle(length: int) -> Iterator[int]:
    yield from sorted(range(1, length - 1), key=lambda at: abs(2 * at - (length - 1)))
