"""What counts as the same failure, and how an answer says what it compared."""

import pytest

from harness import logs
from harness.lab.comparator import Comparator, Compared
from harness.lab.pairing import Rows
from tests.samples import result


def fails(message, **more):
    facts = {"cause": "exception", "exception": message.partition(":")[0], "location": "a.py:3"}
    return result("fail", message=message, **facts | more)


SAME = [
    ("AssertionError: assert 0.94 > 0.95", "AssertionError: assert -1e-05 > 1"),
    ("AssertionError: assert 0.9 > 1", "AssertionError: assert np.float32(0.9) > 1"),
    ("AssertionError: assert 1 == 2 + where 1 = <a.B>", "AssertionError: assert 3 == 2"),
    ("ValueError: got [1. 2.]", "ValueError: got [ 10.5 -2.   3. ]"),
    ("ValueError: shapes (2, 3) and (4,)", "ValueError: shapes (20, 30, 1) and (7, 1)"),
    ("OSError: no '/home/ann/a.h5'", "OSError: no 'C:\\ci\\models\\b.h5'"),
    ("OSError: tmpa1b_x is gone", "OSError: tmpzzqq is gone"),
    ("KeyError: 'dense'", "KeyError: 'dense_12'"),
    ("TypeError: <A at 0x7fabcdef> is odd", "TypeError: <A at 0x55fe10aa> is odd"),
    ("OSError: job 3fa85f64-5717-b3fc failed", "OSError: job a0eebc99-9c0b-bb6d failed"),
    ("ValueError: bad name. Received: x=a", "ValueError: bad name. Received: x=b, y=c"),
]
OTHER = [
    ("ValueError: unknown file format", "ValueError: weights are corrupt"),
    ("ValueError: unknown file format", "ImportError: unknown file format"),
    ("AssertionError: assert 0.8 > 0.9", "AssertionError: assert nan > 0.9"),
    ("KeyError: 'loss'", "KeyError: 'accuracy'"),
    ("ImportError: No module named 'keras.engine'", "ImportError: No module named 'keras.src'"),
]


@pytest.mark.parametrize(("before", "after"), SAME + OTHER)
def test_a_failure_is_known_by_its_message_apart_from_numbers_and_paths(before, after):
    found = Comparator().results(fails(before), fails(after))
    is_new = (before, after) in OTHER
    assert (found.kind, found.is_regression) == ("changed" if is_new else None, is_new)


@pytest.mark.parametrize("message", [each for pair in SAME + OTHER for each in pair])
def test_a_baseline_may_keep_the_gist_in_place_of_the_message(message):
    assert logs.cause_in(logs.cause_in(message)) == logs.cause_in(message)


@pytest.mark.parametrize(
    ("location", "statement", "is_new"),
    [
        ("a.py:9", "assert fits", False),
        ("a.py:3", "assert fits_well", False),
        ("a.py:9", None, False),
        ("a.py:9", "assert is_finite", True),
        ("b.py:3", "assert fits", True),
    ],
)
def test_a_line_may_move_or_be_edited_and_is_still_its_place(location, statement, is_new):
    before = fails("AssertionError", statement="assert fits")
    after = fails("AssertionError", location=location, statement=statement)
    assert Comparator().results(before, after).is_regression is is_new


def test_a_hang_or_a_segfault_is_not_known_by_the_last_line_that_it_printed():
    def dies(words, **how):
        return result("fail", message=f"last output: {words}", **how)

    def is_new(**how):
        return Comparator().results(dies("loading", **how), dies("saving", **how)).is_regression

    assert not is_new(cause="timeout") and not is_new(cause="signal", signal="SIGSEGV")
    assert is_new(cause="exit") and is_new(cause="signal", signal="SIGABRT")


def test_a_dead_child_is_worse_than_a_warning_even_where_warnings_do_not_count():
    loud = result("warn", message="it is old", warnings=["it is old"])
    dead = result("warn", message="a child process was killed by SIGABRT", troubled=True)
    by = Comparator(warnings=False)
    assert [by.results(result(), each).kind for each in (loud, dead)] == [None, "regressed"]
    assert Comparator().results(loud, dead).kind == "regressed"


def test_a_parameter_is_paired_across_a_change_of_its_repr_and_with_no_other():
    def rows(*ids):
        return Rows({f"t.py::a[{each}]": result(case=f"t.py::a[{each}]", test="t") for each in ids})

    found = Comparator().rows(rows("1.0", "True", "conv"), rows("np.float64(1.0)", "np.True_", "x"))
    assert [each.kind for each in found] == [None, None, "unknown", "unknown"]


@pytest.mark.parametrize(
    ("counts", "sentence"),
    [
        (
            {"tests": 12, "numbers": 340, "varying": 3},
            "12 tests and 340 numbers are the same; 3 numbers vary from run to run.",
        ),
        ({"tests": 1}, "1 test is the same; no number was compared."),
        (
            {"tests": 2, "changed": 1, "numbers": 1, "moved": 1},
            "1 test is the same; 1 test and 1 number differ.",
        ),
        ({}, "Nothing was compared."),
    ],
)
def test_an_answer_says_what_it_compared(counts, sentence):
    assert Compared(**counts).sentence == sentence
