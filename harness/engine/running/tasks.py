"""A task is a cell on its way through a run: its job, its attempts, and the key for its reuse."""

import ast
import bisect
import dataclasses
import functools
import hashlib
import warnings
from dataclasses import dataclass
from pathlib import Path

from harness import __version__, logs
from harness.engine.backends.protocol import Setting
from harness.engine.config.options import Options
from harness.engine.environments.lock import Lock
from harness.engine.judging.masking import Mask
from harness.engine.planning import omissions
from harness.engine.planning.cells import Cell
from harness.engine.planning.jobs import Job
from harness.engine.planning.plan import Placement
from harness.engine.planning.snapshot import Files, Snapshot, Snapshots
from harness.engine.results.records import Attempt


@dataclass(eq=False)
class Task:
    job: Job
    cell: Cell | None = None
    """The health check has none."""
    key: str | None = None
    """Stands for all that its result depends on. Without one it is never reused."""
    snapshot: Snapshot | None = None
    disturbances: int = 0
    """How many of its attempts the machine has spoilt."""
    attempts: dict[str | None, list[Attempt]] = dataclasses.field(default_factory=dict)
    """The cell's own under None, and under their ids those of the tests that it ran."""
    is_measured: bool = False
    """It runs alone, for as long as its sitting says."""
    reference: "Task | None" = None
    """The case that it is held against, which gets no result from these attempts."""
    reused: str | None = None
    """The run that made its attempts, if not this one."""

    def add(self, test: str | None, attempt: Attempt, mask: Mask) -> None:
        """With what only the copy of its files can tell: the failing code, or a file left out."""
        if self.snapshot:
            file, _, line = (attempt.location or "").rpartition(":")
            if line.isdecimal() and (code := _statement_at(self.snapshot.folder, file, int(line))):
                attempt = attempt.model_copy(update={"statement": logs.cause_in(mask(code))})
            attempt = omissions.explained(attempt, self.snapshot)
        self.attempts.setdefault(test, []).append(attempt)


def key_for(what: object, lock: Lock, placement: Placement, setting: Setting) -> str:
    """A digest of what runs, and of all that it could notice of where it runs."""
    where = (placement.column.beside_lock, placement.backend, placement.is_isolated)
    everything = (what, __version__, lock.digest, where, setting)
    return hashlib.sha256(repr(everything).encode()).hexdigest()


def task_for(cell: Cell, inputs: Path | None, snapshots: Snapshots, options: Options) -> Task:
    files = snapshots.of(cell.target.files)
    loaded = snapshots.of(Files(inputs)) if inputs else None
    job = cell.job(files, options, loaded.folder if loaded else None)
    if cell.is_measured(options):  # Samples are of their hour, so they are never reused.
        task = _measured(cell, job, files)
        if other := cell.reference:
            task.reference = _measured(other, other.job(files, options), files)
        return task
    if options.data and not options.reuse:  # Listing the data takes time, so only on request.
        return Task(job, cell, snapshot=files)
    depends_on = (
        (files.digest, loaded and loaded.digest, snapshots.data_digest),
        dataclasses.replace(job, files=Path(), inputs=None, collects=False),
        (type(cell.target).__name__, cell.target.scenario.symptoms),
        (options.network, options.memory),
    )
    return Task(job, cell, repr(depends_on), files)


def _measured(cell: Cell, job: Job, files: Snapshot) -> Task:
    told = dataclasses.replace(job, env={**job.env, "TF_HARNESS_MEASURED": "1"})
    return Task(told, cell, snapshot=files, is_measured=True)


def _statement_at(folder: Path, file: str, line: int) -> str | None:
    """Its first line. Pythons differ in which line of a long statement they blame."""
    path = (folder / file).resolve()
    statements = _statements_in(path) if path.is_relative_to(folder.resolve()) else []
    at = bisect.bisect_right(statements, line, key=lambda each: each.lineno)
    return ast.unparse(statements[at - 1]).partition("\n")[0] if at else None


@functools.lru_cache(maxsize=16)
def _statements_in(path: Path) -> list[ast.stmt]:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError, OSError, RecursionError):
        return []
    statements = (each for each in ast.walk(tree) if isinstance(each, ast.stmt))
    return sorted(statements, key=lambda each: each.lineno)
