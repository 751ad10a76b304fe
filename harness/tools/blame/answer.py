"""What `blame` found, and how it says so. As JSON this is a public format."""

from collections.abc import Iterator

from harness.engine.environments.lock import INTERPRETER
from harness.engine.results import words
from harness.engine.results.record import Record
from harness.errors import Exit
from harness.logs import one_line
from harness.render.document import Block, Document, Line, Typed
from harness.tools.bisect.answer import Search, gaps, probes_table, unjudged

_NAMES = {"tensorflow": "TensorFlow itself", INTERPRETER: "The Python version"}
_IN_REVERSE = {
    True: "Confirmed both ways: undoing this in the second environment flips it back.",
    False: "Undoing this in the second does not flip it back, so there is a further cause.",
    None: "The other direction could not be judged: that mix of packages does not work.",
}
_NOT_CONFIRMED = "It was not confirmed both ways."


class BlamedPackage(Record):
    name: str
    before: str | None
    """None means that the package is absent."""
    after: str | None
    unknown: tuple[str, ...] = ()


class Blame(Search):
    packages: tuple[BlamedPackage, ...] = ()
    reverse: bool | None = None
    """Whether undoing these alone, in the second environment, brings the first outcome back."""
    message: str | None = None
    """What differs between the two ends."""

    @property
    def is_confirmed(self) -> bool:
        """Python is not swapped back: its two environments are each other's reverse."""
        return bool(self.reverse) or [each.name for each in self.packages] == [INTERPRETER]

    @property
    def exit_code(self) -> Exit:
        return Exit.OK if self.is_confirmed and not self.incomplete else Exit.NO_ANSWER

    def document(self) -> Document:
        names = words.listed(each.name for each in self.packages)
        cause = f"{'Caused' if self.is_confirmed else 'Possibly caused'} by {names}"
        repeated = [each for each in self.probes if each.confirmation and self.packages]
        return Document(
            command="blame",
            title=cause if names else "No package was found to cause it",
            next_steps=[
                Typed(f"To see it again ({each.summary})", each.command) for each in repeated[-1:]
            ],
            answer=list(_answer(self)),
            evidence=[probes_table(self.probes)],
        )


def _answer(blame: Blame) -> Iterator[Block]:
    if blame.packages and blame.message:
        yield Line(f"What differs: {one_line(blame.message, 200)}")
    if len(blame.packages) > 1:
        yield Line("The outcome flips only when these change together:")
    for each in blame.packages:
        change = f"{each.before or 'absent'} -> {each.after or 'absent'}"
        yield Line(f"{_NAMES.get(each.name, each.name)}: {change}", is_bold=True)
        yield from map(Line, unjudged(each.unknown))
    if blame.packages and blame.packages[0].name != INTERPRETER:
        yield Line(_IN_REVERSE[blame.reverse])
    yield from blame.of_the_ends()
    yield Line(blame.tried("environment"))
    is_open = blame.packages and not blame.is_confirmed
    yield from gaps([*blame.incomplete, *([_NOT_CONFIRMED] if is_open else [])])
