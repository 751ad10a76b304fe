"""What `blame` found. As JSON this is a public format."""

from harness.engine.results.measured import Comparison
from harness.engine.results.record import FORMAT, Record
from harness.errors import Exit
from harness.lab.probes import ProbeRecord


class BlamedPackage(Record):
    name: str
    before: str | None
    """None means that the package is absent."""
    after: str | None
    unknown: tuple[str, ...] = ()


class Blame(Record):
    format: int = FORMAT
    packages: tuple[BlamedPackage, ...] = ()
    reverse: bool | None = None
    """Whether undoing these alone, in the second environment, brings the first outcome back."""
    note: str | None = None
    probes: tuple[ProbeRecord, ...] = ()
    measured: tuple[Comparison, ...] = ()
    """The two ends, compared."""
    incomplete: tuple[str, ...] = ()
    """Why the answer may not hold for the whole project, in sentences."""

    @property
    def exit_code(self) -> Exit:
        return Exit.OK if self.packages and not self.incomplete else Exit.NO_ANSWER
