"""Give a person one cell's environment: as a shell, or as an image to keep."""

from collections.abc import Sequence
from dataclasses import replace

from harness.backends.docker import Docker
from harness.backends.protocol import Backend, Launch
from harness.config.scenario import Need
from harness.environments.lock import parse_lock
from harness.errors import Unavailable, UsageError
from harness.planning.cells import Cell
from harness.planning.jobs import Job, job_of
from harness.running.runner import Runner
from harness.sites.batch import set_up
from harness.sites.machine import Machine
from harness.sites.protocol import NotRun, Seat


def one_cell(cells: Sequence[Cell]) -> Cell:
    if len(cells) > 1:
        names = list(dict.fromkeys(f"{cell.scenario.name}/{cell.name}" for cell in cells))
        which = (
            f"one case, such as {names[0]}"
            if len(names) > 1
            else "one release, platform and device"
        )
        raise UsageError(f"That is {len(cells)} cells. Name {which}.")
    return cells[0]


def open_shell(runner: Runner, cell: Cell, command: Sequence[str]) -> int:
    backend, launch, job = _prepare(runner, cell)
    with set_up(backend, replace(launch, attached=tuple(command)), [job]) as (ready, _):
        return backend.attach(ready)


def make_image(runner: Runner, cell: Cell, name: str) -> None:
    if Need.GCS_EMULATOR in cell.case.needs:
        raise UsageError(
            "This case needs the storage emulator, which runs outside the image. Use `shell`."
        )
    if secret := next((text for text in runner.options.env if "=" not in text), None):
        raise UsageError(
            f"The value of {secret} would stay in the image. Pass it to `docker run -e`."
        )
    backend, launch, job = _prepare(runner, cell)
    if not isinstance(backend, Docker):
        raise UsageError("An image needs the Docker backend.")
    with set_up(backend, replace(launch, attached=cell.invocation), [job]) as (ready, _):
        backend.freeze(ready, name)


def _prepare(runner: Runner, cell: Cell) -> tuple[Backend, Launch, Job]:
    """With the lock that the cell last ran on, which for today's dependencies is not today's."""
    machine, placement = runner.site, runner.placement(cell)
    if not isinstance(machine, Machine):
        raise UsageError("A cell is opened on this machine. Leave out --scheduler.")
    if isinstance(placement, NotRun):
        raise Unavailable(f"This cell cannot run here: {placement.reason}.")
    stored = runner.store.newest_lock(cell.recipe.name)
    lock = parse_lock(stored, cell.recipe.name) if stored else runner.locks.get(cell.recipe)
    machine.prepare(placement)
    machine.install(placement, lock)
    launch = machine.launch(placement, machine.take_seat(placement) or Seat())
    job = job_of(cell, runner.snapshot(cell.scenario).folder, runner.options)
    return machine.backend(placement), launch, job
