"""Run the two ends of an upgrade."""

import dataclasses
import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from harness.engine.config.column import Column
from harness.engine.config.declarations.project_files import declared_range
from harness.engine.config.releases import Exact
from harness.engine.environments.releases import published_versions
from harness.engine.running.session import Session
from harness.errors import Blocked, UsageError
from harness.tools.upgrade.breaks import Standard
from harness.tools.upgrade.runs import Ran, Runner
from harness.tools.upgrade.start import likely_starts


@dataclass(frozen=True)
class Ends:
    standard: Standard
    target: Ran
    column: Callable[[Version], Column]
    """Of any release, with the project's pins free to move."""


def run_ends(
    session: Session, runner: Runner, folder: Path, first: str | None, last: str | None
) -> Ends:
    """Side by side. A start that was only guessed gives way to one on which more tests pass."""
    target = _column(session, last or "latest", "--to").version
    starts = _starts(session, folder, first, target)
    (version, reason), *others = starts.items()
    if version > target:
        raise UsageError(f"An upgrade from {version} cannot end at {target}. Give --from or --to.")
    note = session.observer.note
    note(f"From {version}{reason and f', {reason},'} to {target}.")
    column = _columns_from(session, version)
    start, *_ = ends = runner.run(list(dict.fromkeys([column(version), column(target)])))
    best = Ends(Standard(start), ends[-1], column)
    for version, reason in others if first else [*_fitting(session, start, target), *others]:
        column = _columns_from(session, version)
        if not _may_do_better(column(version), best.standard, runner):
            continue
        standard = Standard(runner.run([column(version)])[0])
        if _merit(standard) > _merit(best.standard):
            better = "More tests pass" if standard.kept else "It can be installed"
            note(f"{better} on {version}, {reason}, so it starts from there.")
            # Its lock is the same, unless pins move, so the stored results serve.
            best = Ends(standard, runner.run([column(target)])[0], column)
    return best


def _starts(
    session: Session, folder: Path, first: str | None, target: Version
) -> dict[Version, str]:
    if first:
        return {_column(session, first, "--from").version: ""}
    planner = session.planner
    declared = declared_range(planner.request.requirements, session.site.platform)
    return likely_starts(declared, planner.allowed_releases(), target, folder, session.locks.index)


def _fitting(session: Session, start: Ran, target: Version) -> list[tuple[Version, str]]:
    """A project's files may pin one release, and a package that was made for another."""
    if not (isinstance(start.refusal, Blocked) and start.refusal.fits):
        return []
    published = published_versions(start.column, session.locks.index, nightly=False)
    fits = [each for each in SpecifierSet(start.refusal.fits).filter(published) if each < target]
    return [(each, "which its other pins ask for") for each in fits[-1:]]


def _merit(standard: Standard) -> tuple[int, bool]:
    return len(standard.kept), standard.start.lock is not None


def _may_do_better(column: Column, standard: Standard, runner: Runner) -> bool:
    failing = [each.row for each in standard.set_aside.values()]
    if not standard.kept or any(row.is_session for row in failing):
        return True
    return bool(failing and Standard(runner.run([column], failing)[0]).kept)


def _columns_from(session: Session, start: Version) -> Callable[[Version], Column]:
    pinned = session.planner.request.requirements.pinned_release
    written_for = (pinned or str(start)).removesuffix(".*")

    @functools.cache
    def column(version: Version) -> Column:
        plain = _column(session, str(version), "--to")
        if not (own := plain.project):
            return plain
        free = dataclasses.replace(own, movable=True, written_for=written_for, freeze_of=None)
        return dataclasses.replace(plain, project=free)

    return column


def _column(session: Session, release: str, flag: str) -> Column:
    column, *others = session.planner.columns(release, flag)
    if others or not isinstance(column.release, Exact):
        raise UsageError(
            f"{flag}: each end of an upgrade is one published release, with one value of each axis."
        )
    return column
