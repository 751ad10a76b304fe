"""The locks that belong in the folder beside a matrix file."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from harness.config.catalogue import Scenario
from harness.config.matrix import Entry
from harness.config.platforms import Platform
from harness.config.recipe import ProjectRequirements, Recipe
from harness.config.releases import Exact
from harness.environments.index import Index
from harness.environments.lock import read_lock
from harness.environments.locks import lock_file
from harness.environments.releases import pin
from harness.errors import StaleLock, UsageError
from harness.planning.cells import pin_slots, plan_cells


def wanted_locks(
    entries: Sequence[Entry],
    scenarios: Sequence[Scenario],
    platform: Platform,
    index: Index,
    project: ProjectRequirements | None,
) -> dict[str, Recipe]:
    """Only exact releases are committed: a lock must not freeze `latest` or `2.16`."""
    slots = pin_slots(
        entries,
        platform,
        lambda recipe: pin(recipe, index) if isinstance(recipe.release, Exact) else [],
        project=project,
    )
    recipes = [slot.recipe for slot in slots]
    with contextlib.suppress(UsageError):  # A matrix may be meant for scripts alone.
        recipes += [cell.recipe for cell in plan_cells(slots, scenarios) if not cell.declared_skip]
    return {recipe.lock_name: recipe for recipe in recipes}


def problem_with(folder: Path, recipe: Recipe) -> str | None:
    file = lock_file(folder, recipe)
    if not file.is_file():
        return f"{file} is missing."
    try:
        read_lock(file, recipe)
    except StaleLock as stale:
        return str(stale)
    return None


def unused_locks(folder: Path, names: Sequence[str]) -> list[Path]:
    """Only files that are named as locks are, since the folder may hold other things."""
    files = [file for platform in Platform for file in folder.glob(f"[0-9]*-{platform}*.json")]
    return sorted(file for file in files if file.stem not in names)
