"""The minors that lie between the releases of a run, of which no report may claim anything."""

from collections.abc import Iterable

from packaging.version import Version

_LAST_OF_1 = (1, 15)


def _minor(release: str) -> tuple[int, int]:
    version = Version(release)
    return version.major, version.minor


def gap_between(before: str, after: str) -> str | None:
    """The minors that lie between the two, as `2.3` or `2.3 to 2.14`."""
    low, high = _minor(before), _minor(after)
    first = (2, 0) if low == _LAST_OF_1 else (low[0], low[1] + 1)
    last = _LAST_OF_1 if high == (2, 0) else (high[0], high[1] - 1)
    if first > last or last[1] < 0:
        return None
    return " to ".join(dict.fromkeys(f"{major}.{minor}" for major, minor in (first, last)))


def spans(releases: Iterable[str], among: Iterable[str] = ()) -> str:
    """A span reaches across no minor that is left out, and no other release of `among`."""
    wanted = set(releases)
    runs: list[list[str]] = [[]]
    for release in sorted(wanted.union(among), key=Version):
        if release not in wanted or (runs[-1] and gap_between(runs[-1][-1], release)):
            runs.append([])
        if release in wanted:
            runs[-1].append(release)
    return ", ".join(
        f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(run) for run in runs if run
    )
