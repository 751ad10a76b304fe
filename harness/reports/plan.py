"""What a run would do."""

import collections
from collections.abc import Sequence

from rich.console import Console

from harness.environments import folders
from harness.environments.cache import folder_of
from harness.environments.locks import Locks
from harness.planning.cells import Cell
from harness.results.words import count
from harness.sites.protocol import NotRun, Placement


def print_plan(
    out: Console, placed: Sequence[tuple[Cell, Placement | NotRun]], locks: Locks
) -> None:
    lanes = collections.Counter((cell.recipe, cell.device, place) for cell, place in placed)
    width = max(len(recipe.name) for recipe, _, _ in lanes)
    for (recipe, device, place), cells in lanes.items():
        if isinstance(place, NotRun):
            what = f"{place.outcome}: {place.reason}"
        elif lock := locks.existing(recipe):
            state = "installed" if folders.is_ready(folder_of(lock)) else "to install"
            what = f"{place.backend}, {state}"
        else:
            what = f"{place.backend}, to lock and install"
        out.print(f"{recipe.name:<{width}}  {device}  {count(cells, 'cell'):>9}  {what}")
    runnable = sum(not isinstance(place, NotRun) for _, place in placed)
    out.print(f"{runnable} of {count(len(placed), 'cell')} would run.")
