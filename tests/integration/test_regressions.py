"""diff, bisect and blame on real releases."""

from tests.driver import harness_json

CASE = "unknown-rank/from-generator"
LOCAL = ["--backend", "local"]


def test_the_second_fix_is_found_and_is_keras_alone(local):
    bisected = harness_json("bisect", CASE, "--from", "2.21.0", "--to", "2.22.0", *LOCAL)
    assert [(edge["before"], edge["after"]) for edge in bisected.json["boundaries"]] == [
        ("2.21.0", "2.22.0")
    ]
    assert sum(probe["confirmation"] for probe in bisected.json["probes"]) == 2

    backwards = harness_json("diff", "2.22.0", "2.21.0", CASE, *LOCAL)
    (change,) = backwards.json["changes"]
    assert (backwards.code, change["kind"], bool(change["after"]["reused"])) == (
        1,
        "regressed",
        True,
    )

    blamed = harness_json("blame", CASE, "--from", "2.21.0", "--to", "2.22.0", *LOCAL)
    assert [(each["name"], each["before"], each["after"]) for each in blamed.json["packages"]] == [
        ("keras", "3.15.1", "3.16.0")
    ], blamed
    assert blamed.json["reverse"] is True

    (series,) = harness_json("history", CASE).json["series"]
    assert series["events"] == [{"turn": "fixed", "before": "2.21.0", "after": "2.22.0"}]


def test_equal_ends_are_no_answer_and_get_advice(local):
    done = harness_json(
        "bisect", "unknown-rank/reshape", "--from", "2.16.1", "--to", "2.22.0", *LOCAL
    )
    assert (done.code, done.json["boundaries"]) == (3, [])
    assert "--around" in done.out
