"""Which two outcomes of a call differ, and which side a reference says is wrong."""

import numpy as np
import pytest

from harness.guest.sweep.program import Call
from harness.tools.sweep.differences import SweepKind, differences
from harness.tools.sweep.records import Array, CallOutcome, CallState
from harness.tools.sweep.references import wrong_side
from tests.unit.tools.sweep.made_up import CRASHES, HANGS, PLAIN, RAISES, array, gives

NAN, INF = float("nan"), float("inf")
NONE = CallOutcome(CallState.RESULT, arrays=(Array("None", (), ""),))


def kinds(old, new, call=PLAIN, mode="eager"):
    return [str(each.kind) for each in differences(call, mode, old, new)]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (gives([1, 2]), gives([1.000001, 2]), []),
        (gives([1, 2]), gives([1.001, 2]), ["value"]),
        (gives([1, 2], "float16"), gives([1.004, 2], "float16"), []),
        (gives([1, 2], "float16"), gives([1.1, 2], "float16"), ["value"]),
        (gives([1e-8, 1]), gives([-3e-8, 1]), []),
        (gives([1e30, 1]), gives([1e30, 2]), ["value"]),
        (gives([1e-6], "float64"), gives([2e-6], "float64"), ["value"]),
        (gives([0.0]), gives([-0.0]), []),
        (gives([NAN, INF, 1]), gives([-NAN, INF, 1.000001]), []),
        (gives([NAN]), gives([0]), ["value"]),
        (gives([INF]), gives([-INF]), ["value"]),
        (gives([INF]), gives([NAN]), ["value"]),
        (gives([INF]), gives([3e38]), ["value"]),
        (gives([complex(INF, NAN)], "complex64"), gives([complex(NAN, NAN)], "complex64"), []),
        (gives([1 + 1j], "complex64"), gives([1 - 1j], "complex64"), ["value"]),
        (gives([2**62], "int64"), gives([2**62 + 1], "int64"), ["value"]),
        (gives([True], "bool"), gives([False], "bool"), ["value"]),
        (gives([b"a"], "string"), gives([b"A"], "string"), ["value"]),
        (gives([1], "float64"), gives([1]), ["dtype"]),
        (gives([1], "int32"), gives([1.5]), ["dtype", "value"]),
        (gives([1]), gives([[1]]), ["shape"]),
        (gives([1]), NONE, ["shape"]),
        (gives([1]), RAISES, ["raises"]),
        (RAISES, gives([1]), ["runs"]),
        (RAISES, CallOutcome(CallState.RAISES, "TypeError: in other words"), []),
        (RAISES, CRASHES, ["crash"]),
        (HANGS, gives([1]), ["hang"]),
        (gives([1]), CallOutcome(CallState.UNSTABLE), []),
        (gives([1]), CallOutcome(CallState.OUT_OF_MEMORY), []),
    ],
)
def test_kinds_of_difference(old, new, expected):
    assert kinds(old, new) == expected


def test_any_difference_of_two_gradients_is_one_of_the_gradient():
    assert kinds(gives([1]), NONE, mode="gradient") == ["gradient"]


def test_a_half_precision_input_loosens_a_wider_result():
    call = Call([("x", "", "float16")], "", "API(x)")
    assert kinds(gives([1]), gives([1.004]), call) == []


def test_a_number_that_a_rounding_error_in_the_input_moves_is_forgiven_and_no_other():
    touchy = gives([100, 1], nudged=((array([101, 1]),),))
    assert kinds(touchy, gives([105, 1])) == []
    assert kinds(touchy, gives([105, 1.1])) == ["value"]
    assert kinds(touchy, gives([200, 1])) == ["value"]


def test_a_tie_that_is_rounded_the_other_way_counts_though_a_nudge_flips_it():
    even, ties = gives([2], nudged=((array([3]),),)), PLAIN._replace(varied="halves")
    assert (kinds(even, gives([3])), kinds(even, gives([3]), ties)) == ([], ["value"])


def test_the_number_that_moved_most_is_shown_with_its_place():
    old, new = np.ones((2, 3)), np.array([[1, 1.01, 1], [1, 1, 2]])
    (found,) = differences(PLAIN, "eager", gives(old), gives(new))
    assert (found.before, found.after, found.relative) == ("1 at [1, 2]", "2 at [1, 2]", 0.5)


@pytest.mark.parametrize(
    ("name", "arguments", "right", "wrong"),
    [
        ("tf.math.sin", ([], {"x": [1.0, 2.0]}), np.sin([1, 2]), [0.8, 0.9]),
        ("tf.math.lgamma", ([[4.0]], {}), np.log([6]), [6]),
        ("tf.math.special.bessel_j0", ([[0.0]], {}), [1], [0]),
        ("tf.math.reduce_sum", ([[[1.0, 2.0]]], {"axis": 1}), [3], [1]),
        ("tf.keras.ops.cumsum", ([[1.0, 2.0]], {}), [1, 3], [0, 1]),
    ],
)
def test_the_side_that_numpy_or_scipy_contradicts_is_wrong(name, arguments, right, wrong):
    def sent(value):
        return {"array": array(value)} if isinstance(value, list) else value

    given = ([*map(sent, arguments[0])], {key: sent(it) for key, it in arguments[1].items()})

    def blamed(old, new, name=name):
        return wrong_side(name, PLAIN, SweepKind.VALUE, gives(old), gives(new, arguments=given))[0]

    assert (blamed(right, wrong), blamed(wrong, right)) == ("after", "before")
    assert blamed(wrong, np.add(wrong, 7)) is None
    assert blamed(right, wrong, "tf.keras.layers." + name.rpartition(".")[2]) is None


def test_a_name_from_the_guest_cannot_make_numpy_write_a_file(tmp_path):
    new = gives([1], arguments=([str(tmp_path / "file"), {"array": array([1])}], {}))
    assert wrong_side("tf.save", PLAIN, SweepKind.VALUE, gives([2]), new) == (None, None)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("old", "new", "wrong"), [(True, False, "after"), (False, False, None), (None, True, None)]
)
def test_a_gradient_is_wrong_only_if_the_other_is_the_numerical_one(old, new, wrong):
    sides = (gives([1], fits_differences=old), gives([2], fits_differences=new))
    assert wrong_side("tf.foo", PLAIN, SweepKind.GRADIENT, *sides)[0] == wrong
