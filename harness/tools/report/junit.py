"""JUnit XML. A surprise is a failure; a documented failure that was expected is not.

Failures with one cause share a `type`. A run that could hide a failure gets one more test, which
has an error. The file keeps to the strictest schema in use, junit-10.xsd of Jenkins' xUnit.
"""

from xml.etree import ElementTree

from harness.engine.results import words
from harness.engine.results.records import Report, Result, by_cause
from harness.logs import printable
from harness.outcomes import Outcome
from harness.render.grid import grouped
from harness.tools.report.document import alerts

_DETAILS = (
    "outcome",
    "symptom",
    "level",
    "location",
    "raised_in",
    "expected",
    "emulation",
    "reused",
    "command",
)


def junit_xml(report: Report, *, no_skips: bool = False) -> str:
    suites = grouped(report.results, lambda each: f"{each.column.name}-{each.device}")
    groups = by_cause(result for result in report.results if result.surprise)
    causes = {id(result): number for number, group in enumerate(groups, 1) for result in group}
    root = ElementTree.Element("testsuites", name=printable(f"tf-harness {report.run.id}"))
    for name, results in suites.items():
        suite = _add(root, "testsuite", name=name, timestamp=report.run.started[:19])
        for result in results:
            _add_case(suite, name, result, causes.get(id(result)), no_skips)
        if report.run.notes:
            _add(suite, "system-out", "\n".join(report.run.notes))
        _count(suite)
    if lines := alerts(report):
        suite = _add(root, "testsuite", name="tf-harness", timestamp=report.run.started[:19])
        case = _add(suite, "testcase", classname="tf-harness", name="everything ran", time="0.00")
        _add(case, "error", "\n".join(lines), message=" ".join(lines))
        _count(suite)
    _count(root)
    del root.attrib["skipped"]  # The schema allows it only on a suite.
    ElementTree.indent(root)
    return ElementTree.tostring(root, "unicode", xml_declaration=False) + "\n"


def _add_case(
    suite: ElementTree.Element, column: str, result: Result, cause: int | None, no_skips: bool
) -> None:
    classname = f"{result.scenario}.{column.replace('.', '_')}"  # Viewers split it at dots.
    case = _add(
        suite, "testcase", classname=classname, name=result.case, time=f"{result.seconds:.2f}"
    )
    if result.surprise:
        _add(case, "failure", result.message, message=words.finding(result), type=f"cause {cause}")
    elif result.outcome is Outcome.ERROR or (no_skips and result.outcome is Outcome.SKIP):
        _add(case, "error", message=result.reason or "")
    elif result.outcome is Outcome.SKIP:
        _add(case, "skipped", message=result.reason or "")
    if result.logs:
        _add(case, "system-out", "\n".join(attempt.log for attempt in result.logs))
    # The schema gives a test no properties, and `system-out` is the log and nothing else.
    details = (f"{name}: {value}" for name in _DETAILS if (value := getattr(result, name)))
    _add(case, "system-err", "\n".join(details))


def _add(
    parent: ElementTree.Element, tag: str, text: str | None = None, **attributes: str
) -> ElementTree.Element:
    element = ElementTree.SubElement(
        parent, tag, {key: printable(value) for key, value in attributes.items()}
    )
    element.text = text and printable(text)
    return element


def _count(element: ElementTree.Element) -> None:
    tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for attribute, tag in tags.items():
        element.set(attribute, str(len(element.findall(f".//{tag}"))))
    element.set(
        "time", f"{sum(float(case.attrib['time']) for case in element.iter('testcase')):.2f}"
    )
