import itertools
import math

from hypothesis import given
from hypothesis import strategies as st

from harness.lab.search import around, between, smallest

states = st.lists(st.sampled_from(["pass", "fail", "warn", None]), max_size=40)


def counting(values):
    asked = set()

    def probe(position):
        asked.add(position)
        return values[position]

    return probe, asked


def assert_is_real(boundary, values):
    assert None not in (values[boundary.before], values[boundary.after])
    assert values[boundary.before] != values[boundary.after]
    assert boundary.unknown == tuple(range(boundary.before + 1, boundary.after))
    assert all(values[position] is None for position in boundary.unknown)


@given(states)
def test_boundaries_are_real_and_lead_from_one_end_to_the_other(middle):
    values = ["pass", *middle, "fail"]
    found = between(range(len(values)), values.__getitem__)
    for boundary in found:
        assert_is_real(boundary, values)
    assert (values[found[0].before], values[found[-1].after]) == ("pass", "fail")
    assert all(values[a.after] == values[b.before] for a, b in itertools.pairwise(found))


@given(st.integers(1, 500), st.integers(1, 500))
def test_one_change_takes_a_logarithmic_number_of_probes(good, bad):
    probe, asked = counting(["pass"] * good + ["fail"] * bad)
    (boundary,) = between(range(good + bad), probe)
    assert boundary.after == good
    assert len(asked) <= math.ceil(math.log2(good + bad)) + 2


@given(st.integers(0, 200), st.integers(1, 200), st.integers(0, 200), st.data())
def test_around_finds_both_edges_in_a_logarithmic_number_of_probes(before, length, after, data):
    values = ["pass"] * before + ["fail"] * length + ["pass"] * after
    probe, asked = counting(values)
    found = around(range(len(values)), before + data.draw(st.integers(0, length - 1)), probe)
    assert [each.after for each in found] == [before] * bool(before) + [before + length] * bool(
        after
    )
    assert len(asked) <= 4 * math.log2(length + 1) + 3


@given(states, states)
def test_around_steps_over_what_is_unknown(earlier, later):
    values = ["pass", *earlier, "fail", *later, "pass"]
    first, second = around(range(len(values)), len(earlier) + 1, values.__getitem__)
    for boundary in (first, second):
        assert_is_real(boundary, values)
    assert values[first.after] == values[second.before] == "fail"


@given(st.sets(st.integers(0, 29), min_size=1, max_size=4))
def test_the_culprits_are_found_exactly(culprits):
    assert set(smallest(range(30), lambda changes: culprits <= set(changes))) == culprits


@given(st.integers(0, 11), st.sets(st.integers(0, 11), max_size=4))
def test_with_mixes_that_cannot_be_judged_the_answer_flips_and_cannot_shrink(culprit, inseparable):
    def flips(changes):
        is_broken = 0 < len(inseparable & set(changes)) < len(inseparable)
        return None if is_broken else culprit in changes

    found = smallest(range(12), flips)
    assert flips(found)
    assert not any(flips(tuple(set(found) - {change})) for change in found)
