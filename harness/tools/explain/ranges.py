"""Write a choice of versions as ranges."""

import itertools
from collections.abc import Collection, Iterable


def runs(chosen: Collection[str], among: Iterable[str]) -> str:
    groups = [list(run) for is_in, run in itertools.groupby(among, chosen.__contains__) if is_in]
    return ", ".join(" to ".join(dict.fromkeys((run[0], run[-1]))) for run in groups)
