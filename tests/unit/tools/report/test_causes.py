"""Every report of `run` tells a cause once."""

import json
import xml.etree.ElementTree as ET

import pytest

from tests.unit.fakes import failure, suite


def shape(name):
    return failure(f"ValueError: layer dense_{name} has no shape", "model.py:7", "keras")


@pytest.fixture
def done(world):
    tests = {f"t.py::load{each}": shape(each) for each in range(4)}
    for line in (3, 9):
        tests[f"t.py::sum{line}"] = failure("AssertionError: assert False", f"t.py:{line}")
    world.site.behaviour = lambda started: suite(**tests)
    files = "--junit j.xml --markdown m.md --html p.html"
    return world.harness(f"run --project . --tf 2.30 {files} -- pytest")


def test_failures_that_differ_in_a_layers_number_are_one_cause_and_assertions_are_not(done):
    found = [(len(each["cells"]), each["location"]) for each in done.json["causes"]]
    assert found == [(4, "model.py:7"), (1, "t.py:3"), (1, "t.py:9")]


def test_the_terminal_and_markdown_print_it_once_with_its_origin(done, world):
    for text in (done.out, (world.folder / "m.md").read_text()):
        assert text.count("has no shape") == 1
        assert "at model.py:7, in keras" in text


def test_junit_keeps_every_test_and_gives_those_of_one_cause_one_type(done, world):
    kinds = [each.get("type") for each in ET.parse(world.folder / "j.xml").iter("failure")]
    assert [kinds.count(kind) for kind in dict.fromkeys(kinds)] == [4, 1, 1]


def test_a_result_file_with_causes_opens_again(done, world):
    world.write("r.json", json.dumps(done.json))
    assert world.harness("report r.json").json["causes"] == done.json["causes"]
