import json
import urllib.parse

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.engine.judging.masking import Mask
from harness.engine.judging.output import Scanner
from tests.unit.fakes import passes, raises, suite

SECRET = "s3cr/et'välue-0123456789"


@given(st.lists(st.integers(0, 200), max_size=8), st.integers(1, 80), st.integers(1, 80))
def test_no_part_of_a_value_is_kept_wherever_the_stream_and_the_log_are_cut(cuts, head, tail):
    data = f"first {SECRET} and\nWARNING:it:then {SECRET}{SECRET} NEEDLE {SECRET}".encode()
    scanner = Scanner({"it": "NEEDLE"}, Mask([SECRET]), (head, tail))
    edges = [0, *sorted(cuts), 1000]
    for at in range(len(edges) - 1):
        scanner.feed(data[edges[at] : edges[at + 1]])
    output = scanner.finish()
    kept = " ".join([output.log, output.matched["it"].line, output.warnings[0].text])
    assert not any(SECRET[at : at + 3] in kept for at in range(len(SECRET) - 2))
    assert output.warnings[0].text == "then ****** NEEDLE ***"


@pytest.mark.parametrize(
    "written",
    [repr, ascii, json.dumps, urllib.parse.quote_plus, lambda text: f"{text[:12]}...{text[-13:]}"],
)
def test_a_value_is_masked_as_programs_write_it(written):
    assert Mask([SECRET])(written(SECRET)).strip("'\"") in ("***", "******")


def test_each_line_of_a_key_is_masked_and_a_short_value_is_not():
    assert Mask(["-----BEGIN\nAAAABBBB\n", "1"])("> AAAABBBB 1") == "> *** 1"


@pytest.mark.parametrize(
    "seen",
    [
        raises(f"ValueError: {'x' * 475}{SECRET}"),
        passes(f"a.py:1: UserWarning: {SECRET}", metrics=json.dumps({SECRET: 1})),
        ({"exit_code": 2}, SECRET),
    ],
)
def test_a_passed_value_reaches_no_store_and_no_report(world, monkeypatch, seen):
    monkeypatch.setenv("TOKEN", SECRET)
    world.site.behaviour = lambda started: seen
    world.site.health = lambda started: raises(f"ImportError: {SECRET}")
    done = world.harness("run train.py --tf 2.30.0 --env TOKEN")
    assert done.only["outcome"] != "error" and "***" in str(done.json)
    assert "s3cr" not in f"{done} {world.harness('report').json}"


def test_masking_changes_no_verdict_and_no_tests_name(world, monkeypatch):
    monkeypatch.setenv("LEVEL", "WARNING")
    world.site.behaviour = lambda started: passes("WARNING:absl:old")
    assert world.harness("run train.py --tf 2.30.0 --env LEVEL").only["outcome"] == "warn"
    world.site.behaviour = lambda started: suite(**{"test_WARNING[WARNING]": "passed"})
    done = world.harness("run --project . --tf 2.30.0 --env LEVEL -- pytest")
    assert "test_WARNING[***]" in done.cells
