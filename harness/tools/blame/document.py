"""What `blame` says."""

from collections.abc import Iterator

from harness.engine.environments.lock import INTERPRETER
from harness.engine.results import words
from harness.logs import one_line
from harness.render.document import Block, Document, Line, Typed
from harness.tools.bisect.document import between_ends, end_to_end, gaps, probes_table, unjudged
from harness.tools.blame.answer import Blame

_NAMES = {"tensorflow": "TensorFlow itself", INTERPRETER: "The Python version"}
_IN_REVERSE = {
    True: "Confirmed both ways: undoing this in the second environment flips it back.",
    False: "Undoing this in the second does not flip it back, so there is a further cause.",
    None: "The other direction could not be judged: that mix of packages does not work.",
}
_NOT_CONFIRMED = "It was not confirmed both ways."


def document(blame: Blame) -> Document:
    names = words.listed(each.name for each in blame.packages)
    cause = f"{'Caused' if blame.is_confirmed else 'Possibly caused'} by {names}"
    repeated = [each for each in blame.probes if each.confirmation and blame.packages]
    return Document(
        command="blame",
        title=cause if names else "No package was found to cause it",
        next_steps=[
            Typed(f"To see it again ({each.summary})", each.command) for each in repeated[-1:]
        ],
        answer=list(_answer(blame)),
        evidence=[probes_table(blame.probes)],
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
    if blame.note:
        yield Line(blame.note)
    yield from end_to_end(blame.measured)
    yield from between_ends(blame.compared)
    tried = {probe.environment for probe in blame.probes}
    yield Line(f"{words.count(len(tried), 'environment')} tried.")
    is_open = blame.packages and not blame.is_confirmed
    yield from gaps([*blame.incomplete, *([_NOT_CONFIRMED] if is_open else [])])
