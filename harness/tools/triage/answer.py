"""What `triage` answers. As JSON these are its public format."""

from enum import StrEnum

from pydantic import Field

from harness.engine.results.record import FORMAT, Record
from harness.errors import Exit
from harness.render.answer import Answer
from harness.render.document import Document
from harness.tools.bisect.answer import BoundaryRecord
from harness.tools.blame.answer import Blame
from harness.tools.triage.claims import Seen


class TriageVerdict(StrEnum):
    REPRODUCED = "reproduced"
    NOT_REPRODUCED = "not-reproduced"
    NO_REPRODUCER = "no-reproducer"
    CANNOT_VERIFY = "cannot-verify"


class BugStatus(StrEnum):
    AFFECTED = "affected"
    FIXED = "fixed"
    UNKNOWN = "unknown"


class Understood(Record):
    """What was read from the report, after the flags' corrections."""

    code: str = ""
    file: str | None = None
    """Where the code was saved, to be run."""
    release: str | None = None
    python: str | None = None
    packages: tuple[str, ...] = ()
    kind: str | None = None
    """Of the symptom: exception, crash, hang, log, output or match."""
    symptom: str | None = None
    notes: tuple[str, ...] = ()


class TriageRun(Record):
    tensorflow: str
    python: str | None
    deps: str
    place: str
    seen: Seen
    summary: str


class Triage(Answer):
    format: int = FORMAT
    source: str
    title: str = ""
    verdict: TriageVerdict
    reason: str
    reported: str | None = None
    """The release that the verdict is about."""
    newest: str | None = None
    latest: BugStatus = BugStatus.UNKNOWN
    nightly: BugStatus | None = None
    later_dependencies: str | None = None
    """The date that it takes, or `latest`, if those of the release's day do not show it."""
    understood: Understood = Understood()
    runs: tuple[TriageRun, ...] = ()
    boundaries: tuple[BoundaryRecord, ...] = ()
    search_notes: tuple[str, ...] = ()
    blame: tuple[Blame, ...] = ()
    """With `--blame`: one for each boundary, or one for the dependencies that it takes."""
    command: str | None = Field(None, exclude=True)
    """With which someone else repeats it."""

    @property
    def exit_code(self) -> Exit:
        answers = (TriageVerdict.REPRODUCED, TriageVerdict.NOT_REPRODUCED)
        return Exit.OK if self.verdict in answers else Exit.NO_ANSWER

    def document(self) -> Document:
        from harness.tools.triage.document import document

        return document(self)


class TriagedFolder(Answer):
    format: int = FORMAT
    reports: tuple[Triage, ...]
    command: str | None = Field(None, exclude=True)

    @property
    def exit_code(self) -> Exit:
        return max(each.exit_code for each in self.reports)

    def document(self) -> Document:
        from harness.tools.triage.document import folder_document

        return folder_document(self)
