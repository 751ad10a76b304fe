import json
import math

import pytest

from harness.engine.results.metrics import parse_metrics, parse_tolerance
from harness.tools.diff.compare import diff
from tests.samples import report, result


@pytest.mark.parametrize(
    ("before", "after", "kind", "code"),
    [
        (result("pass"), result("warn"), "regressed", 1),
        (result("warn"), result("fail"), "regressed", 1),
        (result("fail"), result("pass"), "fixed", 0),
        (result("fail", symptom="a"), result("fail", symptom="b"), "changed", 1),
        (result("fail", exception="A"), result("fail", exception="B"), "changed", 1),
        (result("warn", level="warning"), result("warn", level="info"), "changed", 0),
        (result("fail"), result("skip"), "unknown", 3),
        (result("error"), result("fail"), "unknown", 3),
        (result("skip"), result("fail"), "regressed", 1),
        (result("skip"), result("skip"), "unknown", 3),
        (result(metrics={"loss": 1}), result(metrics={"loss": 1.005}), None, 0),
        (result(metrics={"loss": 1}), result(metrics={"loss": 1.02}), "regressed", 1),
        (result(metrics={"loss": 1}), result(metrics={"loss": math.nan}), "regressed", 1),
        (result(metrics={"loss": 1}), result(), "regressed", 1),
    ],
)
def test_two_results_give_one_kind_and_its_exit_code(before, after, kind, code):
    found = diff(report(before), report(after))
    assert [change.kind for change in found.changes] == [kind] * bool(kind)
    assert found.exit_code == code


def test_a_missing_side_is_unknown_and_an_error_keeps_the_answer_open():
    same = result(case="same")
    assert diff(report(same, result()), report(same)).changes[0].kind == "unknown"
    assert diff(report(same, result()), report(same, result("error"))).exit_code == 3


def test_a_new_nightly_is_compared_with_the_last_and_its_packages_are_listed():
    before = report(result(), result(tensorflow="2.23.0.dev1"), packages={"keras": "3.1"})
    after = report(result(), result("fail", "2.23.0.dev2"), packages={"keras": "3.2", "new": "1"})
    found = diff(before, after)
    assert [(change.kind, change.before.tensorflow) for change in found.changes] == [
        ("regressed", "2.23.0.dev1")
    ]
    assert [tuple(dict(each).values()) for each in found.environments[-1].packages] == [
        ("keras", "3.1", "3.2"),
        ("new", None, "1"),
    ]


def test_metrics_are_flattened_and_tolerances_can_be_named():
    assert parse_metrics('{"a": {"b": [1, 2.5]}, "name": "text"}') == {"a.b.0": 1, "a.b.1": 2.5}
    tolerance = parse_tolerance("10%,steps=3")
    assert tolerance.allows("loss", 2, 2.19) and not tolerance.allows("loss", 2, 2.21)
    assert tolerance.allows("steps", 100, 103) and not tolerance.allows("steps", 100, 104)


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("0.91", 0.91),
        ("-1e-05", -1e-5),
        ("np.float32(0.5)", 0.5),
        ("tf.Tensor(0.5, shape=(), dtype=float32)", 0.5),
        ("-inf", -math.inf),
        ("2.16.1", None),
        ("007", None),
        ("Nan", None),
        (None, None),
    ],
)
def test_a_number_written_as_text_is_a_metric_and_other_text_is_not(text, number):
    assert parse_metrics(json.dumps({"it": text})).get("it") == number


def test_warnings_that_are_new_to_a_column_are_grouped_and_one_that_moved_is_not():
    moved, new = "From /a/b/c.py:{}: old", "UserWarning: mask {} is lost"
    before = report(result(case="a", warnings=[moved.format(1)]), result(case="b"))
    after = report(
        result(case="a", warnings=[new.format(1)]),
        result(case="b", warnings=[moved.format(2).replace("/a", "/env"), new.format(2)]),
    )
    found = diff(before, after)
    assert [(each.text, each.cells) for each in found.warnings] == [
        (new.format(1), ("scenario/a", "scenario/b"))
    ]
    assert found.exit_code == 0
