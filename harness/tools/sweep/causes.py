"""Turn confirmed differences into changes, and find those that have one cause."""

import collections
import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

from harness.guest.sweep.program import EAGER
from harness.tools.sweep.answer import ApiChange
from harness.tools.sweep.differences import SweepKind
from harness.tools.sweep.pairs import Pair, Witness
from harness.tools.sweep.references import wrong_side
from harness.tools.sweep.scripts import named, script_for, script_for_default

_OF_ONE_BASE = ("Keras losses", "Keras metrics", "Keras optimizers")
"""In these a base class takes the options and shapes the input."""
_DETAILS = re.compile(r"\[Op:.*|\{\{.*|Received:.*|\([^()]*\)|\[[^\[\]]*\]|\b[\d.]+\b| to [A-Z]\w+")


@dataclass(frozen=True)
class _Found:
    change: ApiChange
    through: frozenset[str] = frozenset()
    """The other changed callables that its call went through."""


def changes_of(pairs: Sequence[Pair]) -> list[ApiChange]:
    """The most harmful first, with those of one cause together, behind the one that leads."""
    found = [each for pair in pairs for each in (*_of_calls(pair), *_of_defaults(pair))]
    called = collections.Counter(name for each in found for name in each.through)

    def order(each: _Found) -> tuple[object, ...]:
        change = each.change
        is_ours = not change.api.startswith(("tf.raw_ops", "tf.compat", "tf.keras.backend"))
        return (
            change.harm,
            change.kind is SweepKind.DTYPE,
            not is_ours,
            len(each.through),
            -called[change.api],
            change.api,
        )

    groups = [sorted(group, key=order) for group in _grouped(found)]
    groups.sort(key=lambda group: (order(group[0])[:3], -len(group), order(group[0])))
    return [
        each.change.model_copy(update={"entry": number})
        for number, group in enumerate(groups, 1)
        for each in group
    ]


def _of_calls(pair: Pair) -> Iterator[_Found]:
    for kind, witnesses in pair.changes().items():
        witness = next((each for each in witnesses if each.is_confirmed), None)
        if witness and witness.both:
            through = {name for each in witness.both for name in each.through} - {pair.name}
            yield _Found(change_of(pair, witness, kind), frozenset(through))


def change_of(pair: Pair, witness: Witness, kind: SweepKind) -> ApiChange:
    assert witness.both
    call, (old, new) = witness.call, witness.both
    difference = next((each for each in witness.differences if each.kind is kind), None)
    wrong, why = wrong_side(pair.name, call, kind, old, new)
    made = call.setup.startswith("layer =") and call.setup.partition("\n")[0].partition("= ")[2]
    return ApiChange(
        api=pair.name,
        aliases=pair.aliases,
        kind=kind,
        before=difference.before if difference else old.text,
        after=difference.after if difference else new.text,
        relative=difference and difference.relative,
        wrong=wrong,
        why_wrong=why,
        area=pair.area,
        call=named(
            call.expression.replace("layer", made, 1) if made else call.expression, pair.name
        ),
        input=call.input_class,
        varied=call.varied or None,
        mode=witness.mode,
        script=script_for(pair.name, call, witness.mode),
    )


def _of_defaults(pair: Pair) -> Iterator[_Found]:
    """A new epsilon or momentum may need more than our inputs to show. The signature has it."""
    old, new = (each.defaults if each else {} for each in pair.sides)
    moved = [name for name in old if name in new and _number(old[name]) != _number(new[name])]
    for name in moved[:1]:
        before, after = (", ".join(f"{each}={it[each]}" for each in moved) for it in (old, new))
        change = ApiChange(
            api=pair.name,
            aliases=pair.aliases,
            kind=SweepKind.DEFAULT,
            before=before,
            after=after,
            area=pair.area,
            call=f"{pair.name}(...)",
            script=script_for_default(pair.name, name),
        )
        yield _Found(change)


def _number(text: str) -> str:
    return repr(float({"True": "1", "False": "0"}.get(text, text)))


def _grouped(found: Sequence[_Found]) -> list[list[_Found]]:
    """Two changes are of one group if they share any sign of a cause."""
    by_name = {(each.change.api, each.change.kind): each for each in found}
    signs = {id(each): {id(each), *_signs(each)} for each in found}
    groups: dict[Hashable, list[_Found]] = {}
    for each in found:
        called = filter(None, (by_name.get((name, each.change.kind)) for name in each.through))
        signs[id(each)] |= {id(it) for it in called if _explains(it.change, each.change)}
        met = {id(groups[sign]): groups[sign] for sign in signs[id(each)] if sign in groups}
        merged = [*(member for group in met.values() for member in group), each]
        groups |= {sign: merged for member in merged for sign in signs[id(member)]}
    return list({id(group): group for group in groups.values()}.values())


def _explains(called: ApiChange, caller: ApiChange) -> bool:
    """An error is put down to another only by its text."""
    is_alike = called.varied in (None, caller.varied) and called.mode in (EAGER, caller.mode)
    return is_alike and called.kind not in (SweepKind.RAISES, SweepKind.RUNS)


def _signs(found: _Found) -> Iterator[Hashable]:
    change = found.change
    kind, family = change.kind, change.api.startswith("tf.keras")
    yield change.api, change.call, change.varied, change.mode
    yield change.api.rpartition(".")[2].lower().replace("_", ""), change.before, change.after
    if change.area in _OF_ONE_BASE and "=" in (change.varied or "") and change.harm == 0:
        yield kind, change.area, change.varied
    if kind in (SweepKind.RAISES, SweepKind.RUNS, SweepKind.CRASH):
        error = change.before if change.is_mended else change.after
        gist = _DETAILS.sub("", error.replace(change.api.rpartition(".")[2], ""))
        if len(gist.split()) > 3:  # A bare SIGSEGV or KeyError says nothing of its cause.
            yield kind, change.is_mended, gist
    elif kind in (SweepKind.DTYPE, SweepKind.DEFAULT, SweepKind.SHAPE):
        yield kind, family, change.before, change.after, change.varied
    elif re.search(r"\.\d{3}", change.before + change.after):  # Two others do not agree by chance.
        yield kind, change.before, change.after
