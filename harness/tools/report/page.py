"""One self-contained web page for a run."""

import base64
import gzip
import hashlib
import json
from pathlib import Path

from harness.engine.results import words
from harness.engine.results.records import Report, Result, by_cause
from harness.engine.results.trends import across_releases
from harness.lab.history import event_phrase
from harness.outcomes import Outcome
from harness.render import grid
from harness.render.charts import chart
from harness.render.document import Line
from harness.render.page import filled
from harness.tools.diff.answer import GatedReport, differences, totals, verdict
from harness.tools.report import cell, timeline
from harness.tools.report.conclusions import conclusions
from harness.tools.report.document import alerts, findings_in

_FOLDER = Path(__file__).parent
_CELLS_A_PACK = 200  # Details are unpacked when asked for, so the page opens without them.
_MOST_FINDINGS = 50


def html_page(report: Report) -> str:
    numbers = {id(result): number for number, result in enumerate(report.results)}
    scenarios = grid.grouped(report.results, lambda each: each.scenario)
    script = (_FOLDER / "page.js").read_text("utf-8")
    findings = by_cause(findings_in(report))
    baseline = report.baseline if isinstance(report, GatedReport) else None
    return filled(
        _FOLDER / "run.html",
        alerts=alerts(report),
        conclusions=conclusions(report),
        report=report,
        scenarios=scenarios,
        findings=findings[:_MOST_FINDINGS],
        more_findings=sum(map(len, findings[_MOST_FINDINGS:])),
        most_of_a_cause=_MOST_FINDINGS,
        outcomes=list(Outcome),
        number=lambda result: numbers[id(result)],
        baseline=baseline,
        differences=baseline and [verdict(baseline), Line(totals(baseline)), differences(baseline)],
        charts_of=lambda results: list(map(chart, across_releases(results))),
        event_phrase=event_phrase,
        grid=grid,
        words=words,
        places=lambda results: words.listed(map(words.place, results)),
        timeline=timeline,
        pack_size=_CELLS_A_PACK,
        packs=_packs(report),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _packs(report: Report) -> list[str]:
    packs = []
    for start in range(0, len(report.results), _CELLS_A_PACK):
        details = [
            _details(report, result) for result in report.results[start : start + _CELLS_A_PACK]
        ]
        packs.append(
            base64.b64encode(gzip.compress(json.dumps(details).encode(), 6, mtime=0)).decode()
        )
    return packs


def _details(report: Report, result: Result) -> dict[str, object]:
    return {
        "title": cell.title(result),
        "facts": cell.facts(report.run, result, report.environments[result.environment]),
        "logs": list(cell.shown_logs(result)),
    }
