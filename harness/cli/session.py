"""What the commands that run cells have in common: their targets, a runner, and its progress."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.cli import reading
from harness.cli.flags import AxisFlags, RunFlags
from harness.config.catalogue import Scenario
from harness.config.matrix import Axes, Slot, find_matrix, select_entries
from harness.environments.lock import Lock, parse_lock
from harness.errors import UsageError
from harness.files import read_text
from harness.reports.progress import Progress
from harness.reports.terminal import console
from harness.running.plan import Cell, plan_cells
from harness.running.runner import Runner, open_runner


@dataclass(frozen=True)
class Session:
    runner: Runner
    progress: Progress
    scenarios: list[Scenario]
    flags: AxisFlags

    def axes(self, releases: Sequence[str] | None, flag: str = "--tf") -> Axes:
        return reading.read_axes(self.flags, releases, flag)

    def slots(
        self, releases: Sequence[str] | None, flag: str = "--tf", lock: str | None = None
    ) -> list[Slot]:
        """Of the releases alone, with no matrix. A lock names its own release."""
        if lock is None:
            if not releases:
                raise UsageError(f"Name a release with {flag}.")
            return self.runner.slots(select_entries(None, None, self.axes(releases, flag)))
        found = self._read_lock(lock)
        axes = self.axes(releases or [found.request.tensorflow])
        own = {"platform": (found.request.platform,), "cuda": (found.request.cuda,)}
        return self.runner.tie(
            self.runner.slots(select_entries(None, None, axes.model_copy(update=own))), found
        )

    def cells(self, slots: Sequence[Slot]) -> list[Cell]:
        return plan_cells(slots, self.scenarios)

    def _read_lock(self, reference: str) -> Lock:
        is_file = Path(reference).is_file()
        text = read_text(Path(reference)) if is_file else self.runner.store.lock_text(reference)
        if text is None:
            raise UsageError(
                f"--lock: '{reference}' is neither a file nor the digest of a stored lock."
            )
        return reading.parsed("--lock", lambda text: parse_lock(text, reference), text)


@contextlib.contextmanager
def open_session(
    targets: Sequence[str] | None,
    axes: AxisFlags,
    how: RunFlags,
    outputs: Sequence[Path | None] = (),
    matrix: Path | None = None,
    *,
    quiet: bool = False,
) -> Iterator[Session]:
    options = reading.read_options(how, *outputs)
    scenarios = reading.read_targets(targets, how)
    progress = Progress(console(errors=True), quiet=quiet)
    with open_runner(options, progress, [find_matrix(matrix).parent / "locks"]) as runner:
        yield Session(runner, progress, scenarios, axes)
