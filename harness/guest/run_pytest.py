"""Run pytest, and note each test as it starts and ends, so that a crash loses none."""

import os
import sys

sys.path[0] = os.getcwd()

import json
from typing import Any, List

import pytest

_TEXT_LIMIT = 20000
_ONLY = os.environ.pop("TF_HARNESS_ONLY_TEST", None)


class Notes:
    def __init__(self, path: str) -> None:
        self._file = open(path, "a", encoding="ascii", buffering=1)  # noqa: SIM115

    def pytest_collection_modifyitems(self, items: List[Any]) -> None:
        if _ONLY:
            items[:] = [item for item in items if item.nodeid == _ONLY]

    def pytest_collection_finish(self, session: Any) -> None:
        for item in session.items:
            self._note(item.nodeid, "collected")

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed and (not _ONLY or _ONLY.startswith(report.nodeid)):
            self._report(report)
            self._note(report.nodeid, "finished")

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._note(nodeid, "started")

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.when == "call" or not report.passed:
            self._report(report)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        self._note(nodeid, "finished")

    def _report(self, report: Any) -> None:
        crash = getattr(report.longrepr, "reprcrash", None)
        if hasattr(report, "wasxfail"):
            message = "expected to fail: " + report.wasxfail
        elif isinstance(report.longrepr, tuple):
            message = report.longrepr[-1]
        else:
            message = crash.message if crash else report.longreprtext.strip().rpartition("\n")[2]
        log = "\n".join([report.longreprtext, *(text for _, text in report.sections)]).strip()
        self._note(
            report.nodeid,
            report.outcome,
            message=message[:_TEXT_LIMIT],
            log=log[-(_TEXT_LIMIT if report.failed else _TEXT_LIMIT // 10) :],
            seconds=getattr(report, "duration", 0),
        )

    def _note(self, test: str, event: str, **facts: object) -> None:
        self._file.write(json.dumps(dict(facts, test=test, event=event)) + "\n")


notes = Notes(os.environ.pop("TF_HARNESS_TESTS"))
sys.exit(pytest.main(["--continue-on-collection-errors", *sys.argv[1:]], plugins=[notes]))
