"""Pair the callables of two sides, and keep what is known of each call until it is settled."""

import collections
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from harness.guest.sweep.program import EAGER, EDGE, GRADIENT, ORDINARY, UNUSUAL, Call
from harness.tools.sweep.differences import CallDifference, SweepKind, differences
from harness.tools.sweep.records import CallOutcome, CallState, Swept
from harness.tools.sweep.sides import Side

INPUT_CLASSES = (ORDINARY, UNUSUAL, EDGE)

_Key = tuple[str, str]
"""A call's key, and a mode."""


@dataclass(eq=False)
class Witness:
    """One call in one mode, with what each side gave."""

    call: Call
    mode: str
    outcomes: list[CallOutcome | None] = field(default_factory=lambda: [None, None])
    is_confirmed: bool = False
    """Both sides have given the same again, in fresh processes."""

    @property
    def both(self) -> tuple[CallOutcome, CallOutcome] | None:
        old, new = self.outcomes
        return (old, new) if old and new else None

    @property
    def states(self) -> list[CallState | None]:
        return [each.state if each else None for each in self.outcomes]

    @property
    def differences(self) -> list[CallDifference]:
        return differences(self.call, self.mode, *self.both) if self.both else []

    @property
    def plainness(self) -> tuple[int, bool, bool, int, int, str]:
        """The lowest makes the best example."""
        call = self.call
        size = sum(len(source) for _, source, _ in call.inputs)
        rank = INPUT_CLASSES.index(call.input_class)
        is_varied, options = bool(call.varied), call.varied.count("=")
        return rank, self.mode not in (EAGER, GRADIENT), is_varied, options, size, call.expression

    def examined(self, again: Sequence[CallOutcome | None]) -> None:
        """A hang may have been the machine's, so it gives way to what is then seen twice."""
        self.is_confirmed = all(again)
        for at, (earlier, later) in enumerate(zip(self.outcomes, again, strict=True)):
            if earlier and later:
                if earlier.state is CallState.HANGS and later.state is not CallState.HANGS:
                    self.is_confirmed = False
                elif (earlier.state, earlier.arrays) != (later.state, later.arrays):
                    later = CallOutcome(CallState.UNSTABLE)
                self.outcomes[at] = later


class Pair:
    """A callable that both sides have under `name`. A side may have left it to another share."""

    def __init__(self, name: str, sides: Sequence[Swept | None]) -> None:
        self.name, self.sides = name, sides
        self.area = next(each.area for each in reversed(sides) if each)
        self.witnesses: dict[_Key, Witness] = {}
        for at, swept in enumerate(sides):
            if swept and self.is_called:
                self.add(at, swept)

    @property
    def aliases(self) -> list[str]:
        every = (set(each.names) for each in self.sides if each)
        return sorted(set.intersection(*every) - {self.name})

    @property
    def is_called(self) -> bool:
        """Whether neither side has ruled it out, as random for example."""
        return all(not each or each.has_calls for each in self.sides)

    @property
    def is_compared(self) -> bool:
        """Whether some call that is valid on one side has a steady outcome on the other."""
        steady = {CallState.RESULT, CallState.RAISES, CallState.CRASHES}
        every = (set(each.states) for each in self.witnesses.values())
        return any(CallState.RESULT in states and states <= steady for states in every)

    def add(self, at: int, swept: Swept) -> None:
        for key, trial in swept.trials.items():
            for mode, outcome in trial.outcomes.items():
                witness = self.witnesses.setdefault((key, mode), Witness(trial.call, mode))
                witness.outcomes[at] = outcome

    def missing(self, at: int) -> Iterator[Witness]:
        """What only the other side has run. An option that is new has no earlier behaviour."""
        old, new = (set(each.parameters or ()) if each else None for each in self.sides)
        added = new - old if old is not None and new is not None else set()
        for each in self._meaningful():
            is_worth_it = each.states[1 - at] in (CallState.RESULT, CallState.CRASHES)
            if not each.outcomes[at] and is_worth_it and added.isdisjoint(each.call.keywords):
                yield each

    def changes(self) -> dict[SweepKind, list[Witness]]:
        """By kind, the calls that differ, the plainest first."""
        found = collections.defaultdict(list)
        for each in self._meaningful():
            for difference in each.differences:
                found[difference.kind].append(each)
        return {kind: sorted(each, key=lambda it: it.plainness) for kind, each in found.items()}

    def crashes(self) -> list[Witness]:
        """Those that kill both sides."""
        fatal = [CallState.CRASHES] * 2
        return [each for each in self.witnesses.values() if each.states == fatal][:1]

    def _meaningful(self) -> Iterator[Witness]:
        """Where the eager call already differs or fails, its other modes say nothing more."""
        for (key, mode), each in self.witnesses.items():
            eager = self.witnesses.get((key, EAGER))
            ends_well = eager and set(eager.states) <= {CallState.RESULT, None}
            if mode == EAGER or not eager or (ends_well and not eager.differences):
                yield each


def paired(old: Side, new: Side) -> list[Pair]:
    """Aliases count once, under the usual name that both sides have."""
    by_name = [{name: each for each in side.swept for name in each.names} for side in (old, new)]
    shared = old.names & new.names
    pairs: dict[tuple[int, ...], Pair] = {}
    taken: set[int] = set()
    for swept in (*new.swept, *old.swept):
        name = next((each for each in swept.names if each in shared), None)
        if name and id(swept) not in taken:
            sides = [each.get(name) for each in by_name]
            taken.update(map(id, sides))
            pairs[tuple(map(id, sides))] = Pair(name, sides)
    return sorted(pairs.values(), key=lambda pair: pair.name)
