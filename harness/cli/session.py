"""What the commands that run cells have in common: their targets, a runner, and its progress."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from harness.cli import reading
from harness.cli.flags import AxisFlags, RunFlags
from harness.config.catalogue import Scenario
from harness.config.commands import is_pytest
from harness.config.matrix import Axes, Slot, find_matrix, select_entries
from harness.config.requirements import Requirements, requirements_of
from harness.environments.lock import Lock, parse_lock
from harness.environments.uv import Uv
from harness.errors import UsageError
from harness.files import read_text
from harness.planning.artifacts import kept_in
from harness.planning.cells import Cell
from harness.reports.progress import Progress
from harness.reports.terminal import console
from harness.running.runner import Runner, open_runner


@dataclass(frozen=True)
class Session:
    runner: Runner
    progress: Progress
    scenarios: list[Scenario]
    flags: AxisFlags
    requirements: Requirements

    @property
    def pinned_release(self) -> list[str] | None:
        """The release that the requirements ask for, which stands where no other is named."""
        return [pinned] if (pinned := self.requirements.pinned_release) else None

    def axes(self, releases: Sequence[str] | None, flag: str = "--tf") -> Axes:
        return reading.read_axes(self.flags, releases, flag)

    def slots(
        self, releases: Sequence[str] | None, flag: str = "--tf", lock: str | None = None
    ) -> list[Slot]:
        """Of the releases alone, with no matrix. A lock names its own release."""
        if lock is None:
            if not (releases := releases or self.pinned_release):
                raise UsageError(f"Name a release with {flag}.")
            return self.runner.slots(select_entries(None, None, self.axes(releases, flag)))
        found = self._read_lock(lock)
        axes = self.axes(releases or [found.request.tensorflow])
        own = {"platform": (found.request.platform,), "cuda": (found.request.cuda,)}
        return self.runner.tie(
            self.runner.slots(select_entries(None, None, axes.model_copy(update=own))), found
        )

    def cells(self, slots: Sequence[Slot]) -> list[Cell]:
        pins = self.requirements.tensorflow
        if any(slot.recipe.version not in pin.specifier for slot in slots for pin in pins):
            self.progress.note(
                f"The requirement {', '.join(map(str, pins))} is replaced by each release."
            )
        inputs = self.runner.options.inputs
        return self.runner.cells(slots, self.scenarios, kept_in(inputs) if inputs else ())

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
    project = reading.read_project(targets, how, matrix)
    if project:
        how = replace(
            how, data=how.data or project.data, artifacts=how.artifacts or project.artifacts
        )
    options = reading.read_options(how, *outputs)
    scenarios = reading.read_targets(targets, how, project, matrix)
    if options.test and not any(
        is_pytest(case.command) for each in scenarios for case in each.cases.values()
    ):
        raise UsageError("--test is for a project whose command is pytest.")
    requirements = requirements_of(project, options.requirement_files)
    progress = Progress(console(errors=True), quiet=quiet)
    for line in requirements.left_out:
        progress.note(f"Left out {line}.")
    with open_runner(
        options, progress, [find_matrix(matrix).parent / "locks"], Uv(requirements.indexes)
    ) as runner:
        runner.project = requirements.for_recipes()
        yield Session(runner, progress, scenarios, axes, requirements)
