"""The JUnit file: what fails in it, and the shape that Jenkins' xUnit plugin demands."""

import re
from xml.etree import ElementTree

import pytest

from harness.tools.report.junit import junit_xml
from tests.samples import report, result

COUNTS = {"tests", "failures", "errors"}
# What junit-10.xsd allows of the elements that we write: children, needed and further attributes.
SHAPES = {
    "testsuites": ({"testsuite"}, set(), {"name", "time", *COUNTS}),
    "testsuite": ({"testcase"}, {"name", *COUNTS}, {"skipped", "time", "timestamp"}),
    "testcase": (
        {"skipped", "error", "failure", "system-out", "system-err"},
        {"name"},
        {"classname", "time"},
    ),
    **dict.fromkeys(("skipped", "error", "failure"), (set(), set(), {"type", "message"})),
    **dict.fromkeys(("system-out", "system-err"), (set(), set(), set())),
}
RESULTS = [
    result("fail", case="known", symptom="rank", emulation="wine", command="run it", log="Oh"),
    result(case="fixed", surprise=True, seconds=12345.6789),
    result("skip", reason="no GPU"),
    result("error", reason="the disk is full"),
]


def parsed(written, **options):
    return ElementTree.fromstring(junit_xml(written, **options))


def test_surprises_fail_and_documented_failures_do_not():
    root = parsed(report(*RESULTS))
    assert [root.get(name) for name in ("tests", "failures", "errors")] == ["4", "1", "1"]
    assert root.find("testsuite").get("skipped") == "1"
    assert root.find(".//failure/..").get("name") == "fixed"


def test_a_test_carries_its_outcome_and_repeat_command_apart_from_its_log():
    known = parsed(report(*RESULTS)).find(".//testcase[@name='known']")
    assert known.findtext("system-out") == "Oh"
    assert known.findtext("system-err").splitlines() == [
        "outcome: fail",
        "symptom: rank",
        "emulation: wine",
        "command: run it",
    ]


@pytest.mark.parametrize("no_skips", [False, True])
def test_the_file_keeps_to_the_schema_of_jenkins(no_skips):
    unfinished = report(*RESULTS)
    unfinished = unfinished.model_copy(
        update={"run": unfinished.run.model_copy(update={"finished": None})}
    )
    root = parsed(unfinished, no_skips=no_skips)
    assert root.find(".//testcase[@name='everything ran']") is not None
    for element in root.iter():
        children, needed, further = SHAPES[element.tag]
        assert {child.tag for child in element} <= children, element.tag
        assert needed <= element.attrib.keys() <= needed | further, element.tag
        assert re.fullmatch(r"\d+(\.\d{1,3})?", element.get("time", "0"))
