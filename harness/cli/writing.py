"""Send a run's reports where their flags say."""

from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console

from harness.cli.flags import ReportFlags
from harness.cli.sending import console_beside, emit, emit_json
from harness.engine.results.records import Report
from harness.render.console import console
from harness.render.terminal import print_report
from harness.tools.diff.gate import GatedReport

__all__ = ["console_beside", "emit", "emit_json", "progress", "publish", "write_reports"]

if TYPE_CHECKING:
    from harness.render.progress import Progress


def progress(*, quiet: bool = False, out: Console | None = None) -> "Progress":
    from harness.render.progress import Progress

    return Progress(console(errors=True), quiet=quiet, out=out)


def write_reports(report: Report, files: ReportFlags) -> None:
    emit_json(files.json, report)
    report = _as_shown(report)
    if files.junit:
        from harness.render.junit import junit_xml

        emit(files.junit, junit_xml(report, no_skips=files.no_skips))
    if files.html:
        from harness.render.page import html_page

        emit(files.html, html_page(report))
    if files.markdown:
        from harness.render.markdown import report_markdown

        emit(files.markdown, report_markdown(report))
    if files.write_baseline:
        from harness.engine.results.baseline import baseline_text

        emit(files.write_baseline, baseline_text(report))


def publish(
    report: Report, files: ReportFlags, catalogue: Path | None = None, *, explain: bool = False
) -> None:
    """Files come first, and one that cannot be written keeps no result from the terminal."""
    try:
        write_reports(report, files)
    finally:
        out = console_beside(*files.paths)
        print_report(out, _as_shown(report))
        if explain and not isinstance(report, GatedReport):
            from harness.render.explanation import print_script_matches

            print_script_matches(out, report, catalogue)


def _as_shown(report: Report) -> Report:
    return report.as_shown if isinstance(report, GatedReport) else report
