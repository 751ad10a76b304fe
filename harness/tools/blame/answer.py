"""What `blame` found. As JSON this is a public format."""

from harness.engine.environments.lock import INTERPRETER
from harness.engine.results.measured import Comparison
from harness.engine.results.record import FORMAT, Record
from harness.errors import Exit
from harness.lab.comparator import Compared
from harness.lab.prober import ProbeRecord
from harness.render.answer import Answer
from harness.render.document import Document


class BlamedPackage(Record):
    name: str
    before: str | None
    """None means that the package is absent."""
    after: str | None
    unknown: tuple[str, ...] = ()


class Blame(Answer):
    format: int = FORMAT
    packages: tuple[BlamedPackage, ...] = ()
    reverse: bool | None = None
    """Whether undoing these alone, in the second environment, brings the first outcome back."""
    message: str | None = None
    """What differs between the two ends."""
    note: str | None = None
    probes: tuple[ProbeRecord, ...] = ()
    compared: Compared = Compared()
    measured: tuple[Comparison, ...] = ()
    """Both are of the two ends."""
    incomplete: tuple[str, ...] = ()
    """Why the answer may not hold for the whole project, in sentences."""

    @property
    def is_confirmed(self) -> bool:
        """Python is not swapped back: its two environments are each other's reverse."""
        return bool(self.reverse) or [each.name for each in self.packages] == [INTERPRETER]

    @property
    def exit_code(self) -> Exit:
        return Exit.OK if self.is_confirmed and not self.incomplete else Exit.NO_ANSWER

    def document(self) -> Document:
        from harness.tools.blame.document import document

        return document(self)
