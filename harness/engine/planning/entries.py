"""Cross a matrix's entries with the targets: which columns there are, and what runs in each."""

import dataclasses
from collections.abc import Callable, Sequence

from harness.engine.config.catalogue import find_cases, folded
from harness.engine.config.column import Column, ProjectRequirements
from harness.engine.config.matrix import Entry
from harness.engine.config.platforms import Platform
from harness.engine.planning.selection import scenarios_of
from harness.engine.planning.targets import Target
from harness.errors import UsageError, nearest


def pin_entries(
    entries: Sequence[Entry],
    platform: Platform,
    project: ProjectRequirements | None,
    pin: Callable[[Column], list[Column]],
    only: Sequence[str] = (),
) -> list[tuple[Entry, Column]]:
    """Each entry's columns with exact releases. `only` names environments, as written or pinned."""
    found = []
    names: dict[str, None] = {}
    for entry in entries:
        for written in entry.columns():
            placed = dataclasses.replace(
                written, platform=written.platform or platform, project=project
            )
            for column in pin(placed):
                aliases = dict.fromkeys((column.name, placed.name, written.name))
                names |= aliases
                if not entry.excludes(column) and (not only or aliases.keys() & set(only)):
                    found.append((entry, column))
    if unknown := [name for name in only if name not in names]:
        raise UsageError(f"There is no environment '{unknown[0]}'. {nearest(unknown[0], names)}")
    return found


def cross(
    columns: Sequence[tuple[Entry, Column]], targets: Sequence[Target]
) -> list[tuple[Column, Target]]:
    return [(column, each) for entry, column in columns for each in targets if _lists(entry, each)]


def make_room_for(entries: Sequence[Entry], targets: Sequence[Target]) -> list[Entry]:
    """A target that was asked for by name, and that no entry lists, runs on the first entry."""
    unlisted = tuple(
        target.full_name
        for target in targets
        if not any(_lists(entry, target) for entry in entries)
    )
    first, *others = entries
    return [first.model_copy(update={"scenarios": first.scenarios + unlisted}), *others]


def check_listed(entries: Sequence[Entry], targets: Sequence[Target]) -> None:
    """A misspelt name would otherwise drop its cells from the run without a word."""
    catalogue = scenarios_of(targets)
    for name in (name for entry in entries for name in entry.scenarios):
        try:
            find_cases(name, catalogue)
        except UsageError as error:
            raise UsageError(f"In the matrix's `scenarios`: {error}") from error


def _lists(entry: Entry, target: Target) -> bool:
    if not entry.scenarios:
        return True
    own = {folded(target.scenario.name), folded(target.full_name)}
    return not own.isdisjoint(map(folded, entry.scenarios))
