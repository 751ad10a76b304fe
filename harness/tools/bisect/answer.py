"""What `bisect` found. As JSON this is a public format."""

from pydantic import Field

from harness.engine.results.measured import Comparison
from harness.engine.results.record import FORMAT, Record
from harness.engine.results.trends import Trend
from harness.errors import Exit
from harness.lab.comparator import ChangeKind, Compared
from harness.lab.prober import ProbeRecord
from harness.render.answer import Answer
from harness.render.document import Document


class BoundaryRecord(Record):
    before: str
    after: str
    kind: ChangeKind
    before_summary: str
    after_summary: str
    message: str | None
    unknown: tuple[str, ...]
    """The releases between the two, none of which could be judged."""
    commits: tuple[str, str] | None = None
    """Between nightlies: what each was built from, with a link to the commits between."""
    compare: str | None = None
    keras: tuple[str, str] | None = None
    """Between nightlies: the Keras of each. Where they differ, the cause may be there."""
    measured: tuple[Comparison, ...] = ()
    compared: Compared = Compared()


class Bisection(Answer):
    format: int = FORMAT
    boundaries: tuple[BoundaryRecord, ...] = ()
    stepped_over: dict[str, str] = {}
    note: str | None = None
    probes: tuple[ProbeRecord, ...]
    compared: Compared = Compared()
    measured: tuple[Comparison, ...] = ()
    """Both are of the two ends."""
    trends: tuple[Trend, ...] = ()
    incomplete: tuple[str, ...] = ()
    """Why the answer may not hold for the whole project, in sentences."""
    blame_command: str | None = Field(None, exclude=True)
    """It names the package at the chief boundary."""

    @property
    def chief_boundary(self) -> BoundaryRecord | None:
        """The first regression, or else the first."""
        return min(
            self.boundaries, key=lambda each: each.kind is not ChangeKind.REGRESSED, default=None
        )

    @property
    def exit_code(self) -> Exit:
        return Exit.OK if self.boundaries and not self.incomplete else Exit.NO_ANSWER

    def document(self) -> Document:
        from harness.tools.bisect.document import document

        return document(self)
