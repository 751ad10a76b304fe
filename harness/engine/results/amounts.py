"""The phrases that every report uses for times, sizes and their comparisons."""

from collections.abc import Iterable, Iterator

from harness.engine.config import measuring
from harness.engine.results.measured import Comparison, Shift, Usage
from harness.engine.results.statistics import SCALES, typical
from harness.files import MEGABYTE

_TITLES = {
    measuring.CPU: "CPU time",
    measuring.MEMORY: "memory growth",
    measuring.IMPORT_TIME: "import time",
    measuring.IMPORT_MEMORY: "import memory",
}


def title(quantity: str) -> str:
    return _TITLES.get(quantity, quantity)


def amount(quantity: str, value: float) -> str:
    if quantity not in SCALES:
        return f"{value:.4g}" if abs(value) < 1000 else _rounded(value)
    if SCALES[quantity].follows_clock:
        return f"{_rounded(value)} s"
    return f"{_rounded(value / MEGABYTE)} MB"


def factor(value: float) -> str:
    return f"{_rounded(value)}x"


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:#.3g}".rstrip(".")


def ratio(comparison: Comparison) -> str:
    """With its interval."""
    if comparison.interval is None:
        return ""
    low, high = comparison.interval
    if comparison.ratio is None:
        return f"{(low + high) / 2:+.3g} ({low:+.3g} to {high:+.3g})"
    return f"{factor(comparison.ratio)} ({_rounded(low)} to {_rounded(high)})"


def phrase(comparison: Comparison) -> str:
    name, sides = comparison.quantity, (comparison.before, comparison.after)
    if not all(sides):
        return title(name)
    old, new = (amount(name, typical(side)) for side in sides)
    if comparison.is_with_case:
        return f"{title(name)} is {ratio(comparison)} that of {comparison.against}: {new} to {old}"
    return ", ".join(filter(None, (f"{title(name)} {old} -> {new}", ratio(comparison))))


def sentence(comparison: Comparison) -> str:
    """The phrase, and what it comes to."""
    runs = f"in {min(len(comparison.before), len(comparison.after))} runs a side"
    within = comparison.tolerance or 0
    verdicts = {
        Shift.WORSE: f"{'worse' if comparison.better else 'moved'}, {runs}",
        Shift.BETTER: f"better, {runs}",
        Shift.SAME: f"the same within {factor(within) if comparison.ratio else f'{within:.3g}'}, "
        + runs,
        Shift.UNKNOWN: f"unknown, since {comparison.reason}",
    }
    if not comparison.judged:
        return f"{phrase(comparison)}: not judged"
    return f"{phrase(comparison)}: {verdicts[comparison.shift]}"


def sentences(comparisons: Iterable[Comparison]) -> Iterator[str]:
    """Each caveat is said once. The import is told only where it changed."""
    told = [each for each in comparisons if each.judged or each.shift.is_change]
    yield from map(sentence, told)
    yield from dict.fromkeys(note for each in told for note in each.notes)


def used(usage: Usage, *, forked: bool) -> dict[str, str]:
    """By the label under which a cell shows each."""
    time = [amount(measuring.TIME, each) for each in (usage.seconds, usage.cpu_seconds)]
    loading = [amount(measuring.TIME, s) for s in (usage.import_seconds, usage.import_cpu_seconds)]
    peak, growth = (
        amount(measuring.MEMORY, each)
        for each in (usage.peak_bytes, usage.peak_bytes - usage.import_bytes)
    )
    shared = ", besides the import that its forks share" if forked else ""
    return {
        "Time": f"{time[0]}, with {time[1]} of CPU",
        "Import": f"{loading[0]}, with {loading[1]} of CPU{shared}",
        "Memory": f"{peak} at its peak, of which {growth} is growth beyond the import",
    }
