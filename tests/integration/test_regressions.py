"""diff, bisect and blame on real releases."""

import pytest

from tests.driver import harness_json, x86_only

CASE = "unknown-rank/from-generator"
LOCAL = ["--backend", "local"]


@x86_only
def test_a_fix_is_found_and_is_a_regression_backwards(tmp_path, local):
    (script := tmp_path / "uses.py").write_text("import tensorflow as tf\ntf.distributions\n")
    bisected = harness_json("bisect", script, "--from", "1.2.1", "--to", "1.3.0", *LOCAL)
    assert [(edge["before"], edge["after"]) for edge in bisected.json["boundaries"]] == [
        ("1.2.1", "1.3.0")
    ], bisected
    assert sum(probe["confirmation"] for probe in bisected.json["probes"]) == 2

    backwards = harness_json("diff", "1.3.0", "1.2.1", script, *LOCAL)
    (change,) = backwards.json["changes"]
    assert (backwards.code, change["kind"]) == (1, "regressed")
    assert change["after"]["reused"]

    (series,) = harness_json("history", script).json["series"]
    assert series["events"] == [{"turn": "fixed", "before": "1.2.1", "after": "1.3.0"}]


def blamed(*arguments):
    done = harness_json("blame", *arguments, *LOCAL)
    assert done.json["reverse"] is True, done
    return [(each["name"], each["before"], each["after"]) for each in done.json["packages"]]


@pytest.mark.slow
def test_the_second_fix_is_keras_alone(local):
    assert blamed(CASE, "--from", "2.21.0", "--to", "2.22.0") == [("keras", "3.15.1", "3.16.0")]


@x86_only
def test_the_one_package_that_matters_is_found_between_two_dates(tmp_path, local):
    (script := tmp_path / "uses.py").write_text("from six.moves import getoutput\n")
    dates = ["--tf", "1.2.1", "--deps", "release,2017-09-20"]
    assert blamed(script, *dates) == [("six", "1.10.0", "1.11.0")]


def test_equal_ends_are_no_answer_and_get_advice(local):
    done = harness_json(
        "bisect", "unknown-rank/reshape", "--from", "2.16.1", "--to", "2.22.0", *LOCAL
    )
    assert (done.code, done.json["boundaries"]) == (3, [])
    assert "--around" in done.out
