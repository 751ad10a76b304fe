"""Say whether two results that both ended well hold the same numbers."""

import math
from collections.abc import Collection
from dataclasses import dataclass

from harness.engine.results import printed
from harness.engine.results.metrics import Tolerance, drifts, improved
from harness.engine.results.records import Result


@dataclass(frozen=True)
class Moved:
    """One number, file or output that is not what it was."""

    key: str
    """The same on every release and run, so that a search can follow it."""
    text: str
    """Where it is, and both values."""
    before: float | None = None
    after: float | None = None


@dataclass(frozen=True)
class NumberComparison:
    """What the numbers of two results come to."""

    numbers: int = 0
    """The steady ones that were compared, with the metrics and those that moved."""
    files: int = 0
    varying: int = 0
    """They vary from run to run, and so were not judged."""
    moved: tuple[Moved, ...] = ()
    """The first of the regressions. A new NaN comes before the others."""
    moved_count: int = 0
    improved: tuple[Moved, ...] = ()
    """Metrics that went the way which they call better."""
    doubts: tuple[str, ...] = ()
    """What could not be compared, and could hide a regression."""
    notes: tuple[str, ...] = ()
    """They change no verdict."""
    runs_wanted: int = 0
    """How many attempts each side needs to settle this, or 0 if it is settled."""


def compare_numbers(
    before: Result,
    after: Result,
    tolerance: Tolerance,
    *,
    only: Collection[str] | None = None,
    skipped: Collection[str] = (),
) -> NumberComparison:
    """`only` holds the keys that a search follows, and `skipped` the metrics judged elsewhere."""
    gains = improved(before.metrics, after.metrics, before.better | after.better)
    moved, better, doubts, count = [], [], [], 0
    for name in {**before.metrics, **after.metrics}:
        key = f"metric {name}"
        if name in skipped or (only is not None and key not in only):
            continue
        count += 1
        old, new = ({name: s.metrics[name]} if name in s.metrics else {} for s in (before, after))
        for text in drifts(old, new, tolerance):
            if name in gains:
                better.append(Moved(key, f"{text}, which is better", old.get(name), new.get(name)))
            else:
                moved.append(Moved(key, text, old.get(name), new.get(name)))
    if (before.outputs or after.outputs) and (only is None or "output" in only):
        doubts = [
            f"on {side.tensorflow}, {why}"
            for side in (before, after)
            if (why := printed.why_incomparable(side.outputs, tolerance))
        ]
        if not doubts and not any(before.outputs + after.outputs):
            doubts.append("it prints nothing to compare")
        if not doubts and (
            lines := printed.difference(before.outputs[0], after.outputs[0], tolerance)
        ):
            moved.append(Moved("output", f"output: {lines}"))
    moved.sort(key=lambda each: each.after is None or math.isfinite(each.after))
    return NumberComparison(
        numbers=count,
        moved=tuple(moved),
        moved_count=len(moved),
        improved=tuple(better),
        doubts=tuple(doubts),
    )
