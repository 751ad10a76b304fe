"""Look a request up: its releases on the index, and whether the site can run each of its cells."""

import collections
import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from packaging.version import Version

from harness import places
from harness.engine.config.column import Column
from harness.engine.config.declarations.project_files import declared_range
from harness.engine.config.matrix import Axes, Entry, find_matrix, read_axes, select_entries
from harness.engine.config.options import listed
from harness.engine.config.releases import AsIs, CondaForge, Newest, Release
from harness.engine.config.requirements import exact_version
from harness.engine.environments import as_is, folders
from harness.engine.environments.cache import folder_of
from harness.engine.environments.lock import parse_lock
from harness.engine.environments.locks import Locks
from harness.engine.environments.releases import pin, published_versions
from harness.engine.planning.artifacts import kept_in
from harness.engine.planning.cells import (
    Cell,
    Pinned,
    check_listed,
    cross,
    make_room_for,
    pin_entries,
    plan_cells,
    shard_of,
)
from harness.engine.planning.plan import (
    NotRun,
    Placement,
    Plan,
    PlannedEnvironment,
    Readiness,
    SiteAbilities,
)
from harness.engine.planning.request import CheckedRequest
from harness.engine.planning.targets import Target
from harness.engine.results import words
from harness.engine.results.store import Store
from harness.errors import Fault, Unavailable, UsageError, parsed
from harness.files import read_text
from harness.outcomes import Outcome


@dataclasses.dataclass(eq=False)
class Planner:
    request: CheckedRequest
    site: SiteAbilities
    locks: Locks
    store: Store
    notify: Callable[[str], None]
    unbuilt: Sequence[str] = ()
    """It grows by what the project's own build cannot make."""

    def __post_init__(self) -> None:
        self.notify = functools.cache(self.notify)  # Each thing is said once.
        self._inventory_of = functools.cache(self.site.inventory_of)
        self._placed = functools.cache(self._place)

    @property
    def gaps(self) -> tuple[str, ...]:
        """Why no answer to this request can be a full one. More may be found while it runs."""
        return tuple(f"Not installed: {each.rstrip('.')}." for each in self.missing)

    @property
    def missing(self) -> list[str]:
        found = self.request.requirements
        unread = f"the dependencies in {found.unread}, which could not be built"
        known = [*found.missing, *self.unbuilt]
        return list(dict.fromkeys([*known, unread] if found.unread else known))

    def notes_on(self, cells: Sequence[Cell]) -> list[str]:
        """A pass on another release says nothing of the one that the requirements ask for."""
        allowed = declared_range(self.request.requirements, self.site.platform)
        versions = sorted({cell.column.version for cell in cells})
        others = [str(each) for each in versions if not allowed.contains(each, prereleases=True)]
        if not others:
            return []
        return [f"The requirement tensorflow{allowed} is replaced by {words.listed(others)}."]

    def cells(self) -> list[Cell]:
        """Those that are to run here: all of them, or one shard."""
        cells, shard = self.all_cells(), self.request.options.shard
        cells = shard_of(cells, *shard) if shard else cells
        self._note_missing_locks(cells)
        return cells

    def all_cells(self) -> list[Cell]:
        """All that the request asks for, in the columns of its matrix."""
        request = self.request
        if request.asked.lock:
            return self.cells_in(self.columns())
        columns = self._pin(self._entries(), listed(request.asked.environment))
        return self._plan(cross(columns, request.targets))

    def columns(self, release: str | Release | None = None, flag: str = "--tf") -> list[Column]:
        """Those of the request's axes alone, with no matrix. `release` replaces its own."""
        axes = self.request.axes
        if release:
            axes = _with_release(axes, release, flag)
        if reference := self.request.asked.lock:
            return self._columns_of_lock(axes, str(reference))
        if not (axes := self._or_declared_release(axes))["tensorflow"]:
            raise UsageError(f"Name a release with {flag}.")
        return [column for _, column in self._pin(select_entries(None, None, axes))]

    def cells_in(self, columns: Sequence[Column]) -> list[Cell]:
        return self._plan([(column, each) for column in columns for each in self.request.targets])

    def placement(self, cell: Cell) -> Placement | NotRun:
        """How the cell will run, or why it will not. No environment is downloaded."""
        placed = self._placed(cell.column)
        if isinstance(placed, NotRun):
            return placed
        obstacles = (why for need, why in placed.unserved if need in cell.case.needs)
        if reason := cell.declared_skip or next(obstacles, None):
            return NotRun(Outcome.SKIP, reason)
        if placed.has_long_paths and cell.expected and cell.expected.path_limit:
            return NotRun(Outcome.SKIP, "this Windows has LongPathsEnabled, which lifts the limit")
        if cell.environment is placed.column:
            return placed
        if cell.column.as_is:  # It may lack the packages that the case adds.
            return self._placed(cell.environment)
        return dataclasses.replace(placed, column=cell.environment)

    def describe(self, cells: Sequence[Cell]) -> Plan:
        for note in self.notes_on(cells):
            self.notify(note)
        groups = self.groups(cells).items()
        environments = tuple(self.state(*group, count) for group, count in groups)
        return Plan(self.request.asked, environments, cells)

    def groups(self, cells: Sequence[Cell]) -> Mapping[tuple[Column, Placement | NotRun], int]:
        """How many cells each environment has that go the same way."""
        return collections.Counter((cell.environment, self.placement(cell)) for cell in cells)

    def state(self, column: Column, place: Placement | NotRun, cells: int) -> PlannedEnvironment:
        row = functools.partial(
            PlannedEnvironment, environment=column.name, device=column.device, cells=cells
        )
        if isinstance(place, NotRun):
            return row(state=Readiness(place.outcome), reason=place.reason)
        if column.as_is:
            return row(state=Readiness.INSTALLED, backend=place.backend)
        if not (lock := self.locks.existing(column)):
            return row(state=Readiness.TO_LOCK, backend=place.backend)
        is_installed = folders.is_ready(folder_of(lock, in_engine=place.in_engine))
        state = Readiness.INSTALLED if is_installed else Readiness.TO_INSTALL
        return row(state=state, backend=place.backend, lock=f"sha256:{lock.digest}")

    def _entries(self) -> Sequence[Entry]:
        request, asked = self.request, self.request.asked
        is_shipped = find_matrix(request.matrix) == places.shipped("matrix.yaml")
        axes = request.axes
        if is_shipped and not asked.profile:
            axes = self._or_declared_release(axes)
        entries = select_entries(request.matrix, asked.profile, axes)
        if asked.every_entry:
            return [entry.model_copy(update={"scenarios": ()}) for entry in entries]
        if asked.targets or (asked.scenarios and is_shipped):
            return make_room_for(entries, request.targets)
        check_listed(entries, request.targets)
        return entries

    def _or_declared_release(self, axes: Axes) -> Axes:
        """The release that the requirements ask for stands where no other is named."""
        if axes["tensorflow"]:
            return axes
        requirements = self.request.requirements
        if not self.request.project:
            pinned = requirements.pinned_release
            return _with_release(axes, pinned) if pinned else axes
        allowed = declared_range(requirements, self.site.platform)
        if pinned := exact_version(allowed):
            patch = ".0" if pinned.count(".") == 1 else ""
            return _with_release(axes, f"{Version(pinned)}{patch}")
        newest = self.allowed_releases()[-1]
        what = f"allows tensorflow{allowed}" if allowed else "names no release of TensorFlow"
        self.notify(f"The project {what}, so it runs on the newest that fits: {newest}.")
        return _with_release(axes, str(newest))

    def allowed_releases(self) -> list[Version]:
        """The published ones that the project's requirements allow, oldest first."""
        allowed = declared_range(self.request.requirements, self.site.platform)
        anywhere = Column(Newest(nightly=False), self.site.platform)
        published = published_versions(anywhere, self.locks.index, nightly=False)
        if not (versions := [each for each in published if each in allowed]):
            raise UsageError(
                f"The project asks for tensorflow{allowed}, which no release from {published[0]} "
                f"to {published[-1]} is. Name a release."
            )
        return versions

    def _pin(self, entries: Sequence[Entry], only: Sequence[str] = ()) -> Pinned:
        project = self.request.requirements.for_recipes()
        return pin_entries(entries, self.site.platform, project, self._exact, only)

    def _exact(self, column: Column) -> list[Column]:
        if build := column.as_is:
            found = self._inventory_of(build)
            column = dataclasses.replace(
                column,
                release=dataclasses.replace(build, inventory=found),
                platform=found.platform if column.target is self.site.platform else column.target,
            )
        return pin(column, self.locks.index)

    def _columns_of_lock(self, axes: Axes, reference: str) -> list[Column]:
        """A lock names its own release, platform and CUDA."""
        is_file = Path(reference).is_file()
        text = read_text(Path(reference)) if is_file else self.store.lock_text(reference)
        if text is None:
            raise UsageError(
                f"--lock: '{reference}' is neither a file nor the digest of a stored lock."
            )
        lock = parsed("--lock", lambda text: parse_lock(text, reference), text)
        held = lock.request
        if any(package.file == as_is.INSTALLED for package in lock.conda):
            raise UsageError(
                f"--lock: this only lists the packages that {held.build} had. Name that with --tf."
            )
        axes = axes if axes["tensorflow"] else _with_release(axes, held.build or held.tensorflow)
        axes = axes.model_copy(update={"platform": (held.platform,), "cuda": (held.cuda,)})
        columns = self._pin(select_entries(None, None, axes))
        return [self.locks.adopt(lock, column) for _, column in columns]

    def _plan(self, wanted: Sequence[tuple[Column, Target]]) -> list[Cell]:
        options = self.request.options
        set_by_columns = {name for column, _ in wanted for name, _ in column.variables}
        if twice := sorted(set_by_columns & options.variables.keys()):
            raise UsageError(
                f"--env: {twice[0]} is an axis of this run, and its columns are named for their "
                "own values. Choose those with --variable."
            )
        given = kept_in(options.inputs) if options.inputs else ()
        return plan_cells(wanted, given, self.site.is_emulated)

    def _place(self, column: Column) -> Placement | NotRun:
        try:
            placement = self.site.place(column)
            self.locks.check(column)
        except (Unavailable, Fault) as error:
            return NotRun.because(error)
        return placement

    def _note_missing_locks(self, cells: Sequence[Cell]) -> None:
        """For a matrix that has committed locks, and is run as it is written."""
        request, asked = self.request, self.request.asked
        is_changed = request.axes.model_fields_set or asked.lock or asked.project
        if is_changed or asked.requirement or not request.locks.is_dir():
            return
        runnable = [column for column, place in self.groups(cells) if isinstance(place, Placement)]
        lockable = [each for each in runnable if not isinstance(each.release, AsIs | CondaForge)]
        if names := {column.name: None for column in lockable if not self.locks.committed(column)}:
            self.notify(
                f"{request.locks} has no lock for {', '.join(names)}. One is kept in the cache; "
                "`tf-harness lock` writes those of exact releases there."
            )


def _with_release(axes: Axes, release: str | Release, flag: str = "--tf") -> Axes:
    is_text = isinstance(release, str)
    releases = read_axes({"tensorflow": release}, flag)["tensorflow"] if is_text else (release,)
    return axes.model_copy(update={"tensorflow": releases})
