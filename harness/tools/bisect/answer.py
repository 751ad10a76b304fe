"""What `bisect` found, and how it says so. As JSON this is a public format."""

from collections.abc import Iterator, Sequence

from packaging.version import Version
from pydantic import Field

from harness.engine.results import amounts, words
from harness.engine.results.measured import Comparison
from harness.engine.results.record import FORMAT, Record
from harness.engine.results.trends import Trend
from harness.errors import Exit
from harness.lab.comparator import ChangeKind, Compared
from harness.lab.prober import ProbeRecord
from harness.logs import one_line
from harness.render import document as doc
from harness.render.charts import chart
from harness.render.document import Answer, Document, Item, Line, Tone, Typed
from harness.tools.diff.answer import TONES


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


class Search(Answer):
    """What `bisect` and `blame` both tell."""

    format: int = FORMAT
    note: str | None = None
    probes: tuple[ProbeRecord, ...] = ()
    compared: Compared = Compared()
    measured: tuple[Comparison, ...] = ()
    """Both are of the two ends."""
    incomplete: tuple[str, ...] = ()
    """Why the answer may not hold for the whole project, in sentences."""

    def of_the_ends(self) -> Iterator[Line]:
        if self.note:
            yield Line(self.note)
        yield from (Line(f"From end to end, {each}") for each in amounts.sentences(self.measured))
        if self.compared.tests:
            yield Line(f"Between the two ends, {self.compared.sentence}")

    def tried(self, noun: str) -> str:
        return f"{words.count(len({each.environment for each in self.probes}), noun)} tried."


class Bisection(Search):
    boundaries: tuple[BoundaryRecord, ...] = ()
    stepped_over: dict[str, str] = {}
    trends: tuple[Trend, ...] = ()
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
        edges = self.boundaries
        stepped_over = (f"Stepped over {each}: {why}" for each, why in self.stepped_over.items())
        tried = self.tried("release")
        if edges:
            tried += " Both sides of each boundary were repeated in fresh processes."
        by_release = sorted(self.probes, key=lambda each: Version(each.tensorflow))
        return Document(
            command="bisect",
            title=_title(edges),
            answer=[
                doc.Items([_boundary(edge) for edge in edges]),
                *(Line(one_line(each)) for each in stepped_over),
                *(self.of_the_ends() if self.note else ()),
                Line(tried),
                *gaps(self.incomplete),
            ],
            next_steps=list(_next_steps(self)),
            evidence=[*map(chart, self.trends), probes_table(by_release)],
        )


def gaps(reasons: Sequence[str]) -> list[Line]:
    said = ["No full answer.", *reasons] if reasons else []
    return [Line(each, Tone.BAD, is_bold=True) for each in said]


def unjudged(versions: Sequence[str]) -> list[str]:
    if not versions:
        return []
    return [f"It may be in any of {', '.join(versions)}, which could not be judged."]


def probes_table(probes: Sequence[ProbeRecord]) -> doc.Only:
    """A terminal has shown each as it ran."""
    rows = [
        (each.environment, each.summary + (", repeated" if each.confirmation else ""))
        for each in probes
    ]
    table = doc.Table(("Environment", "Result"), rows)
    return doc.Only(~doc.Medium.TERMINAL, [doc.Section("What was run", [table])] if rows else [])


def _title(edges: Sequence[BoundaryRecord]) -> str:
    if len(edges) > 1:
        return f"{len(edges)} changes between {edges[0].before} and {edges[-1].after}"
    return _heading(edges[0]) if edges else "No release was found at which it changes"


def _heading(edge: BoundaryRecord) -> str:
    kind = "improved" if edge.measured and edge.kind is ChangeKind.FIXED else edge.kind
    return f"{kind.capitalize()} between {edge.before} and {edge.after}"


def _boundary(edge: BoundaryRecord) -> Item:
    sides = "" if edge.measured else f": {edge.before_summary} -> {edge.after_summary}"
    return Item(one_line(_heading(edge) + sides), list(_details(edge)), tone=TONES[edge.kind])


def _details(edge: BoundaryRecord) -> Iterator[str]:
    if edge.message:
        yield one_line(edge.message, 200)
    yield from amounts.sentences(edge.measured)
    if edge.compared.tests:
        yield edge.compared.sentence
    yield from unjudged(edge.unknown)
    if edge.commits:
        yield f"Commits {edge.commits[0]} to {edge.commits[1]}: {edge.compare}"
    if edge.keras and edge.keras[0] == edge.keras[1]:
        yield f"Keras did not move: both have {edge.keras[0]}."
    elif edge.keras:
        yield f"Keras moved too, from {edge.keras[0]} to {edge.keras[1]}. `blame` tells which."


def _next_steps(bisection: Bisection) -> Iterator[Typed]:
    edge = bisection.chief_boundary
    if probe := next((p for p in bisection.probes if edge and p.tensorflow == edge.after), None):
        yield Typed(f"To see it again on {probe.tensorflow}", probe.command)
    if bisection.blame_command:
        yield Typed("To name the package that did it", bisection.blame_command)
