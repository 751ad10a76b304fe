"""The answer of a sweep: its JSON, and what it says to people."""

import collections
import itertools
import shlex
from collections.abc import Iterator, Sequence
from typing import Literal

from harness.engine.results import words
from harness.engine.results.record import Record
from harness.errors import Exit
from harness.guest.sweep.program import EAGER, GRADIENT, ORDINARY
from harness.logs import one_line
from harness.render.document import (
    Answer,
    Block,
    Code,
    Document,
    Facts,
    Item,
    Items,
    Line,
    Medium,
    Only,
    Section,
    Table,
    Tone,
    Typed,
)
from harness.tools.sweep.differences import SweepKind

_HEADINGS = (
    "Other results on ordinary input, with no error",
    "Crashes and hangs that are new",
    "Errors that are new, on ordinary input",
    "Other results on other shapes, dtypes and edge values",
    "Errors that are new, on other shapes, dtypes and edge values",
    "Errors, crashes and hangs that are gone",
)
_TONES = (Tone.BAD, Tone.BAD, Tone.WARNING, Tone.WARNING, Tone.PLAIN, Tone.GOOD)
_IN_A_TERMINAL = (12, 4, 5, 4, 2, 2)
_IN_MARKDOWN = 25
_MOST_NAMED = 4
_FATAL = (SweepKind.CRASH, SweepKind.HANG)


class ApiChange(Record):
    api: str
    aliases: Sequence[str] = ()
    kind: SweepKind
    before: str
    after: str
    wrong: Literal["before", "after"] | None = None
    why_wrong: str | None = None
    relative: float | None = None
    """For `value`, the difference as a share of the larger number."""
    area: str
    call: str
    input: str = ORDINARY
    varied: str | None = None
    mode: str = EAGER
    entry: int = 0
    """Changes with one cause have the same. The first of them leads."""
    script: str
    script_file: str | None = None

    @property
    def is_mended(self) -> bool:
        return self.kind is SweepKind.RUNS or (self.kind in _FATAL and self.wrong == "before")

    @property
    def harm(self) -> int:
        """Its place among the headings."""
        if self.is_mended:
            return 5
        if self.kind in _FATAL:
            return 1
        if self.kind is SweepKind.RAISES:
            return 2 if self.input == ORDINARY else 4
        return 0 if self.input == ORDINARY else 3

    @property
    def circumstances(self) -> str:
        mode = None if self.mode == EAGER or self.mode == self.kind else self.mode
        mode = "its gradient" if mode == GRADIENT else mode
        return ", ".join(filter(None, (self.varied, mode)))


class NotCompared(Record):
    api: str
    reason: str
    only: str | None = None
    """The call that this is about, if the callable's others were compared."""
    was_steady: bool = False
    """On the first side it is, on ordinary input, so the second may have a fault."""


class Names(Record):
    came: Sequence[str]
    went: Sequence[str]


class Reach(Record):
    area: str
    public: int
    """Distinct callables on the second side."""
    compared: int


class Sweep(Answer):
    before: str
    after: str
    releases: tuple[str, str] | None
    """The two, if the sides differ in nothing else."""
    share: str | None = None
    """Which callables were swept, if not all."""
    compared: int
    calls: int
    changes: Sequence[ApiChange]
    crashes: Sequence[ApiChange]
    """Calls that kill both sides."""
    not_compared: Sequence[NotCompared]
    names: Names
    areas: Sequence[Reach]
    incomplete: Sequence[str]

    @property
    def exit_code(self) -> Exit:
        if self.changes or self.names.went:
            return Exit.SURPRISE
        return Exit.OK if self.compared and not self.incomplete else Exit.NO_ANSWER

    @property
    def entries(self) -> list[list[ApiChange]]:
        return [list(each) for _, each in itertools.groupby(self.changes, lambda it: it.entry)]

    def document(self) -> Document:
        by_harm = collections.defaultdict(list)
        for entry in self.entries:
            by_harm[entry[0].harm].append(entry)
        short = [self._listed(harm, it, _IN_A_TERMINAL[harm]) for harm, it in by_harm.items()]
        longer = [self._listed(harm, it, _IN_MARKDOWN) for harm, it in by_harm.items()]
        whole = [Section(_HEADINGS[harm], [*map(self._folded, it)]) for harm, it in by_harm.items()]
        return Document(
            command="sweep",
            answer=[*self._verdict(), *(Line(each, Tone.UNKNOWN) for each in self.incomplete[:5])],
            totals=[Line(self._totals(), Tone.QUIET)],
            next_steps=[Only(Medium.TERMINAL, list(self._next_steps()))],
            evidence=[
                Only(Medium.TERMINAL, short[::-1]),  # The worst ends up nearest to the prompt.
                Only(Medium.MARKDOWN, [*longer, self._reach()]),
                Only(Medium.PAGE, [*whole, *self._background(), self._reach()]),
            ],
            is_filtered=True,
        )

    def _verdict(self) -> Iterator[Line]:
        sides = f"between {self.before} and {self.after}"
        if self.changes:
            changed = words.count(len({each.api for each in self.changes}), "callable")
            silent = len({each.api for each in self.changes if each.harm == 0})
            text = f"{changed} changed {sides}, {silent} of them silently on ordinary input."
            yield Line(text, Tone.BAD, is_bold=True)
        elif self.incomplete or not (self.compared or self.names.went):
            yield Line(f"The sweep {sides} has no answer.", Tone.UNKNOWN, is_bold=True)
        else:
            text = f"No result changed {sides}" + (f", in {self.share}." if self.share else ".")
            yield Line(text, Tone.WARNING if self.names.went else Tone.GOOD, is_bold=True)
        if went := self.names.went:
            yield Line(f"{self.after} lacks {words.listed(went, _MOST_NAMED)}.")
        if shaky := [each.api for each in self.not_compared if each.was_steady]:
            named = words.listed(shaky, _MOST_NAMED)
            yield Line(f"Steady only on {self.before}, and so not compared: {named}.", Tone.WARNING)
        if not (self.compared or self.incomplete) and self.not_compared:
            yield Line(f"{self.not_compared[0].api}: {self.not_compared[0].reason}.")

    def _totals(self) -> str:
        left = sum(each.only is None for each in self.not_compared)
        said = (
            f"Compared {self.compared:,} callables in {self.calls:,} calls, and left out {left:,}."
        )
        if self.names.came:
            said += f" {self.after} adds {words.count(len(self.names.came), 'name')}."
        if self.crashes:
            named = words.listed([each.api for each in self.crashes], 2)
            said += f" Some input crashes both sides in {named}."
        return said

    def _next_steps(self) -> Iterator[Block]:
        if self.changes:
            yield self._command(self.changes[0], "the first")
            yield Line("--html FILE writes every change with its script, and what was left out.")

    def _command(self, change: ApiChange, which: str) -> Typed:
        file = shlex.quote(change.script_file or "")
        if not self.releases:
            return Typed(f"The script of {which}", file)
        flags = "--from {} --to {}".format(*self.releases)
        if change.kind in (SweepKind.SHAPE, SweepKind.DTYPE, SweepKind.DEFAULT):
            flags += " --compare-output"
        elif change.kind is SweepKind.GRADIENT or (change.relative or 1) < 0.02:
            flags += " --tolerance 0.01%"
        return Typed(f"Find the release that changed {which}", f"tf-harness bisect {file} {flags}")

    def _listed(self, harm: int, entries: Sequence[Sequence[ApiChange]], most: int) -> Section:
        items = [
            Item(_title(lead), list(self._details(lead, others)), lead.kind, _TONES[harm])
            for lead, *others in entries[:most]
        ]
        rest = [Line(f"And {len(entries) - most} more.", Tone.QUIET)] if entries[most:] else []
        return Section(_HEADINGS[harm], [Items(items), *rest])

    def _details(self, lead: ApiChange, others: Sequence[ApiChange]) -> Iterator[str]:
        yield _step(lead)
        if lead.wrong and lead.kind not in _FATAL:
            yield self._blame(lead)
        if names := list(dict.fromkeys(each.api for each in others if each.api != lead.api)):
            yield f"Likewise {words.listed(names, _MOST_NAMED)}"

    def _blame(self, change: ApiChange) -> str:
        side = self.before if change.wrong == "before" else self.after
        return f"{side} is wrong: {change.why_wrong}"

    def _folded(self, entry: Sequence[ApiChange]) -> Section:
        lead, *others = entry
        facts = [("Call", lead.call), (self.before, lead.before), (self.after, lead.after)]
        facts += [("Verdict", self._blame(lead))] if lead.wrong else []
        blocks: list[Block] = [Facts(facts), Code(lead.script, "python")]
        blocks += [self._command(lead, "it")] if lead.script_file else []
        blocks += [Line("Likewise:"), *(self._folded([it]) for it in others)] if others else []
        more = f", and {len(others)} more" if others else ""
        return Section(f"{_title(lead)}{more}. {lead.kind.title()}: {_step(lead)}", blocks, True)

    def _background(self) -> Iterator[Section]:
        if self.crashes:
            yield Section("Crashes on both sides", [self._folded([each]) for each in self.crashes])
        left = [
            (it.api + (f" ({it.only})" if it.only else ""), it.reason) for it in self.not_compared
        ]
        tables = {
            "Not compared": Table(("Callable", "Why"), left),
            "Names that went": Table(("Name",), [(each,) for each in self.names.went]),
            "Names that came": Table(("Name",), [(each,) for each in self.names.came]),
        }
        lists = [Section(f"{k}: {len(it.rows)}", [it], True) for k, it in tables.items() if it.rows]
        if lists:
            yield Section("Names", lists)

    def _reach(self) -> Section:
        rows = [
            (it.area, f"{it.compared:,}", f"{it.public:,}", f"{it.compared / it.public:.0%}")
            for it in self.areas
        ]
        return Section("Reach", [Table(("Area", "Compared", "Public callables", "Share"), rows)])


def _title(change: ApiChange) -> str:
    return change.api + (f" ({one_line(change.circumstances, 80)})" if change.circumstances else "")


def _step(change: ApiChange) -> str:
    return f"{one_line(change.before, 100)} -> {one_line(change.after, 100)}"
