import random

import pytest
from packaging.requirements import Requirement

from harness.engine.config.requirements import Standing
from harness.engine.environments.pins import Pin, relax, suspects_first
from harness.errors import Fault


def pins(*lines, standing=Standing.REQUIRED):
    return [Pin(line, standing, line) for line in lines]


def release_needing(needs, bystanders=()):
    """Like a resolver, it names one conflict at a time, among other packages."""

    def conflict(given):
        for line in (Requirement(pin.line) for pin in given if pin.line):
            if line.name in needs and not line.specifier.contains(needs[line.name]):
                need = f"{line.name}=={needs[line.name]}"
                return f"tensorflow==9 depends on {need} and you require {' '.join(bystanders)}"
        return None

    return conflict


@pytest.mark.parametrize("seed", range(20))
def test_every_pin_that_blocks_moves_and_no_other(seed):
    draw = random.Random(seed)
    names = [f"p{each}" for each in range(12)]
    needs = {name: draw.choice(["1", "5", "9"]) for name in draw.sample(names, 6)}
    conflict = release_needing(needs, draw.sample(names, 3))
    relaxed = relax(pins(*(f"{name}==5" for name in names)), conflict)
    assert {pin.name for pin in relaxed if pin.has_moved} == {
        n for n, v in needs.items() if v != "5"
    }
    assert conflict(relaxed) is None


def test_a_pin_keeps_its_floor_if_it_can_and_says_what_needs_it_moved():
    up, down = relax(pins("a==2", "b==2"), release_needing({"a": "3", "b": "1"}))
    assert (up.line, up.reason.text, down.line) == ("a>=2", "tensorflow==9 needs a==3", "b")


def test_a_conflict_that_names_no_pin_is_not_put_on_one():
    with pytest.raises(Fault, match="something else"):
        relax(pins("a==2"), lambda given: "something else")


def test_a_conflict_is_sought_among_the_suspects_before_all_pins():
    sizes, conflict = [], release_needing({"p0": "9", "p7": "9"})
    quicker = suspects_first(lambda given: sizes.append(len(given)) or conflict(given), ["p0"])
    relaxed = relax(pins(*(f"p{each}==5" for each in range(30))), quicker)
    assert [pin.name for pin in relaxed if pin.has_moved] == ["p0", "p7"]
    assert sizes.count(30) == 2


@pytest.mark.parametrize(
    ("explanation", "cannot_be_had", "fits"),
    [
        ("a==2 depends on tensorflow>=2.1,<2.4", False, ">=2.1,<2.4"),
        ("a==2 depends on tensorflow-hub<1", False, None),
        ("there is no version of a==2", True, None),
        ("Failed to build `a==2`", True, None),
    ],
)
def test_a_reason_tells_what_would_let_the_pin_stay(explanation, cannot_be_had, fits):
    (pin,) = relax(pins("a==2"), lambda given: None if given[0].has_moved else explanation)
    assert (pin.reason.cannot_be_had, pin.reason.fits) == (cannot_be_had, fits)
