"""Resolve a recipe's dependencies, as they stood on its date, into a lock."""

import datetime
import tempfile
from pathlib import Path

from packaging.requirements import Requirement

from harness.engine.config.column import Recipe
from harness.engine.environments import conda, cuda, tags
from harness.engine.environments.companions import COMPANIONS, end_of_era, has_dated_companions
from harness.engine.environments.index import Index
from harness.engine.environments.lock import Lock, LockRequest, MovedPin
from harness.engine.environments.meeting import Meeting
from harness.engine.environments.newer_glibc import wheel_for
from harness.engine.environments.releases import Build, allows_python
from harness.engine.environments.resolver import Resolver
from harness.errors import Fault

GRACE = datetime.timedelta(days=7)


def resolve(recipe: Recipe, build: Build, index: Index) -> Lock:
    now = datetime.datetime.now(datetime.UTC).replace(microsecond=0)
    date = _date(recipe, build)
    cutoff = date if date and date < now else None
    interpreter = conda.solve(build.python, cuda.conda_libraries(recipe), recipe.target)
    python = next(package.version for package in interpreter if package.name == "python")
    era = end_of_era(recipe, index) if has_dated_companions(recipe) else None
    with tempfile.TemporaryDirectory(prefix="tf-harness-") as folder:
        resolver = Resolver(recipe, build.distribution, python, Path(folder), index.uv)
        packages = own = resolver.as_of(cutoff)
        if recipe.project and recipe.project.wheels_only:
            resolver.forbid_building(own, recipe.all_requirements)
        if has_dated_companions(recipe):
            resolver.own_dates = dict.fromkeys(COMPANIONS, era.isoformat() if era else "false")
        if len(index.uv.settings.sources_of(build.distribution)) > 1:
            # A date would hide a private index's versions, and leave a public namesake's.
            names = [Requirement(line).name for line in recipe.all_requirements]
            own_code = {each.name for each in recipe.project.direct} if recipe.project else set()
            undated = filter(index.has_undated_versions, sorted(set(names) - own_code))
            resolver.own_dates |= dict.fromkeys(undated, "false")
        if meeting := recipe.project and Meeting(recipe.project, resolver, index, packages):
            packages = meeting.meet(cutoff)
        if recipe.requirements:
            packages = resolver.adding(recipe.requirements)
    found = (wheel_for(each, python, recipe.target, index) for each in packages if each not in own)
    newer = {wheel.name: wheel for wheel in found if wheel}
    packages = tuple(newer.get(each.name, each) for each in packages)
    notes = [f"{each.file} needs a newer glibc than 2.{tags.GLIBC}" for each in newer.values()]
    versions = {package.name: package.version for package in packages}
    moved = tuple({pin.name: pin for pin in meeting.moved(versions)}.values()) if meeting else ()
    has_companions = has_dated_companions(recipe) and not COMPANIONS.isdisjoint(versions)
    return Lock(
        request=LockRequest.of(recipe),
        distribution=build.distribution,
        as_of=cutoff or now,
        companions_as_of=(era or now) if has_companions else None,
        settled=cutoff is not None and not (has_companions and era is None),
        notes=(*(meeting.notes if meeting else ()), *notes, *_departures(recipe, python, moved)),
        moved=moved,
        conda=interpreter,
        packages=packages,
    )


def _departures(recipe: Recipe, python: str, moved: tuple[MovedPin, ...]) -> list[str]:
    """`upgrade` tells these in its answer."""
    project = recipe.project
    if project is None or project.movable:
        return []
    notes = []
    if not (recipe.python or allows_python(recipe, tags.minor_of(python))):
        notes.append(
            f"it has no wheel for the project's Python{project.python}, so it has {python}"
        )
    if lacking := [f"{pin.name}{pin.before} ({pin.reason})" for pin in moved if not pin.after]:
        notes.append(f"left out {', '.join(lacking)}")
    if others := [f"{pin.name} {pin.after} for {pin.before}" for pin in moved if pin.after]:
        notes.append(f"took {', '.join(others)}, which cannot be had with it")
    return notes


def _date(recipe: Recipe, build: Build) -> datetime.datetime | None:
    if recipe.deps == "latest":
        return None
    if build.published is None:
        raise Fault(
            "The package index gives no upload dates, so dependencies cannot be taken as of a "
            "date. Use --deps latest, or an index that has them."
        )
    if recipe.deps == "release":
        return (build.published + GRACE).astimezone(datetime.UTC).replace(microsecond=0)
    return datetime.datetime.fromisoformat(f"{recipe.deps}T23:59:59+00:00")
