"""What `diff` and the gate found. As JSON this is a public format."""

import functools

from harness.engine.results.measured import Comparison
from harness.engine.results.record import FORMAT, Record
from harness.engine.results.records import Report, Result
from harness.errors import Exit
from harness.lab.comparator import ChangeKind, Compared
from harness.lab.pairing import Absence
from harness.render.answer import Answer
from harness.render.document import Document


class Change(Record):
    scenario: str
    case: str
    kind: ChangeKind
    before: Result | None
    after: Result | None
    details: tuple[str, ...] = ()
    absence: Absence | None = None
    """Why one side has no verdict, where that is known."""
    regression: bool = False
    """It is `regressed`, or a failure that has `changed` its cause."""
    gap: bool = False
    """It could hide a failure."""
    measured: tuple[Comparison, ...] = ()


class MeasuredCell(Record):
    scenario: str
    case: str
    before: str
    after: str
    """The two environments."""
    comparisons: tuple[Comparison, ...]


class NewWarning(Record):
    text: str
    cells: tuple[str, ...]


class PackageChange(Record):
    name: str
    before: str | None
    after: str | None


class EnvironmentChange(Record):
    before: str
    after: str
    packages: tuple[PackageChange, ...]
    distributions: tuple[str, str] | None = None
    """Set when TensorFlow comes from another, such as its CUDA build for want of a CPU wheel."""


class Diff(Answer):
    format: int = FORMAT
    before: str
    after: str
    changes: tuple[Change, ...]
    unchanged: int
    compared: Compared = Compared()
    environments: tuple[EnvironmentChange, ...]
    warnings: tuple[NewWarning, ...] = ()
    measured: tuple[MeasuredCell, ...] = ()
    """Every cell that was measured, whether it changed or not."""
    incomplete: tuple[str, ...] = ()
    """Why a failure could be missing from the changes, in sentences."""
    notes: tuple[str, ...] = ()
    """Those of the two runs, and what was seen of numbers that were not judged."""

    @property
    def has_compared(self) -> bool:
        kinds = {change.kind for change in self.changes}
        return bool(self.unchanged or kinds - {ChangeKind.UNKNOWN})

    @property
    def exit_code(self) -> Exit:
        if any(change.regression for change in self.changes):
            return Exit.SURPRISE
        has_gap = self.incomplete or any(change.gap for change in self.changes)
        return Exit.OK if self.has_compared and not has_gap else Exit.NO_ANSWER

    def document(self) -> Document:
        from harness.tools.diff.document import document

        return document(self)


class GatedReport(Report):
    baseline: Diff

    def exit_code(self, *, no_skips: bool = False) -> Exit:
        return self.baseline.exit_code or (
            Exit.OK if self.is_answered(no_skips=no_skips) else Exit.NO_ANSWER
        )

    @functools.cached_property
    def as_shown(self) -> "GatedReport":
        """For people and for JUnit, the surprises are the regressions."""
        regressed = {
            (change.after.name, change.after.column): "; ".join(change.details)
            for change in self.baseline.changes
            if change.regression and change.after
        }
        results = [
            result.model_copy(
                update={
                    "surprise": (cell := (result.name, result.column)) in regressed,
                    "message": regressed.get(cell) or result.message,
                }
            )
            for result in self.results
        ]
        return self.model_copy(update={"results": tuple(results)})
