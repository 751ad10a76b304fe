"""What `history` found. As JSON this is a public format."""

from harness.engine.results.record import FORMAT, Record
from harness.engine.results.trends import Trend
from harness.errors import Exit
from harness.lab.history import Series
from harness.outcomes import Outcome
from harness.render.answer import Answer
from harness.render.document import Document


class Drift(Record):
    """A cell whose outcome has not been the same in every run."""

    case: str
    column: str
    device: str
    last_seen: dict[Outcome, str]


class History(Answer):
    format: int = FORMAT
    series: tuple[Series, ...]
    drifts: tuple[Drift, ...] = ()
    trends: tuple[Trend, ...] = ()
    """What was measured: across releases, and then across the runs of each."""

    @property
    def exit_code(self) -> Exit:
        return Exit.OK

    def document(self) -> Document:
        from harness.tools.history.document import document

        return document(self)
