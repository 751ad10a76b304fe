"""Tell what was found in a log, or in the logs of a user's scripts."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from packaging.version import Version
from rich.console import Console
from rich.text import Text

from harness import logs
from harness.engine.config.affected_releases import Conditions
from harness.engine.results.outputs import MARKDOWN_MARK
from harness.engine.results.records import Report, Result
from harness.outcomes import Outcome
from harness.render.console import print_labelled
from harness.render.escaping import escaped
from harness.tools.explain.answer import (
    Affected,
    Explanation,
    Match,
    Workaround,
    findings_for,
    match_for,
)
from harness.tools.explain.finding import Finding
from harness.tools.explain.search import READERS, Hit, hits_in, search, symptoms_in, text_of

_LABEL = 12
_WIDEST = 100
_LONGEST = 4000
_MOST_TOLD = 20
_HOW_TO_ADD = (
    "To make a scenario of it, and measure it on the releases that you name:\n"
    "  tf-harness new NAME --from SCRIPT.py --tf 2.15..latest"
)

Field = tuple[str, str | None]


class _Block(NamedTuple):
    heading: str
    fields: list[Field]


def print_answer(out: Console, answer: Explanation, nothing: str | None = None) -> None:
    for block in _blocks(answer):
        _print_block(out, block)
    for line in _closing(answer, nothing):
        out.print(line)


def answer_markdown(answer: Explanation, nothing: str | None = None) -> str:
    parts = [MARKDOWN_MARK]
    for heading, fields in _blocks(answer):
        rows = (f"- **{label}:** {escaped(text, _LONGEST)}" for label, text in fields if text)
        parts += [f"### {escaped(heading)}", "\n".join(rows)]
    return "\n\n".join([*parts, *map(escaped, _closing(answer, nothing))]) + "\n"


def print_script_matches(out: Console, report: Report, catalogue: Path | None = None) -> None:
    """Each known failure is told once for a script, with the releases on which it was seen."""
    results = [result for result in report.results if _is_troubled_script(result)]
    # A suite may fail thousands of tests in one way.
    distinct = list({(each.scenario, each.column, each.message): each for each in results}.values())
    blocks = [*_script_matches(distinct, catalogue), *_script_findings(distinct)] if results else []
    if blocks:
        out.print()
    for block in blocks:
        _print_block(out, block)


def affected_phrase(affected: Affected) -> str:
    place = Conditions(affected.platform, affected.device, distribution=affected.distribution)
    return f"{', '.join(affected.releases)} on {place}{' (unverified)' * affected.unverified}"


def _blocks(answer: Explanation) -> Iterator[_Block]:
    """What ended the program comes first."""
    release = answer.tensorflow if answer.measured_on else None
    told: list[Match | Finding] = [*answer.matches, *answer.findings]
    for each in sorted(told, key=lambda each: (not each.fatal, bool(each.settle))):
        if isinstance(each, Finding):
            yield _Block(_possibly(each, each.name), _finding_fields(each))
        else:
            heading = _possibly(each, f"{each.scenario}: {each.title}")
            yield _Block(heading, [(f"Line {each.line}", each.text), *_knowledge(each, release)])
    if answer.notices:
        lines: list[Field] = [
            (f"Line {each.line}", f"{each.title} ({each.scenario})")
            for each in sorted(answer.notices, key=lambda each: each.line)
        ]
        yield _Block("Harmless notices", lines)


def _closing(answer: Explanation, nothing: str | None) -> Iterator[str]:
    is_answered = answer.matches or answer.findings
    if nothing and not is_answered:
        yield nothing
        return
    yield from filter(None, (answer.checked, _release_note(answer)))
    if not is_answered:
        yield "This is not known: no failure in the log matches a scenario, a name or a need."
    elif answer.unknown_error:
        yield "What is named above does not end a program. The log's last error is not known:"
    if answer.unknown_error:
        yield f"  {answer.unknown_error}"
    if answer.unknown_error or not is_answered:
        yield _HOW_TO_ADD


def _script_matches(results: list[Result], catalogue: Path | None) -> Iterator[_Block]:
    symptoms = symptoms_in(catalogue)
    seen: dict[tuple[str, str], list[tuple[Result, Hit]]] = {}
    for result in results:
        for hit in hits_in(result, symptoms):
            seen.setdefault((result.scenario, hit.sought.scenario.name), []).append((result, hit))
    for (script, _), hits in seen.items():
        releases = sorted({Version(result.tensorflow) for result, _ in hits})
        only = releases[0] if len(releases) == 1 else None
        match = match_for(hits[0][1], only)
        where = f"{script} on {', '.join(map(str, releases))}"
        verb = "possibly matches" if match.settle else "matches"
        fields = list(_knowledge(match, str(only) if only else None))
        if not match.fatal and any(result.outcome is Outcome.FAIL for result, _ in hits):
            fields.insert(0, ("Note", "This is a line that the script printed, not what ended it."))
        yield _Block(f"{where} {verb} {match.scenario}: {match.title}", fields)


def _script_findings(results: list[Result]) -> Iterator[_Block]:
    """Only of the error that ended it, and for the newest release on which it did."""
    told: dict[tuple[str, str], _Block] = {}
    failed = [each for each in results if each.outcome is Outcome.FAIL and each.message]
    for result in sorted(failed, key=lambda each: Version(each.tensorflow))[-10 * _MOST_TOLD :]:
        scan = search([text_of(result)], [], READERS)
        for finding in findings_for(scan, Version(result.tensorflow)):
            if not finding.settle and (finding.quoted or "")[:80] in (result.message or ""):
                heading = f"{result.scenario} on {result.tensorflow}: {finding.name}"
                told[result.scenario, finding.name] = _Block(heading, _finding_fields(finding)[1:])
    yield from list(told.values())[:_MOST_TOLD]


def _is_troubled_script(result: Result) -> bool:
    is_users_own = result.source is not None and result.expected is None
    is_told_by_its_tests = result.suite is not None and result.suite.whole
    return (
        is_users_own and not is_told_by_its_tests and result.outcome in (Outcome.FAIL, Outcome.WARN)
    )


def _possibly(found: Match | Finding, heading: str) -> str:
    return f"Possibly {heading}" if found.settle else heading


def _finding_fields(finding: Finding) -> list[Field]:
    return [
        (f"Line {finding.line}", finding.quoted),
        ("To settle it", finding.settle),
        ("Answer", finding.text),
        ("Command", finding.command),
    ]


def _knowledge(match: Match, release: str | None) -> Iterator[Field]:
    yield "To settle it", match.settle
    yield "Cause", match.cause
    yield "Affected", "; ".join(map(affected_phrase, match.affected)) or "Not measured."
    for workaround in sorted(match.workarounds, key=lambda each: not each.holds):
        label = "Does not help" if workaround.holds is False else "Workaround"
        yield label, f"{workaround.summary} ({_standing(workaround, release)})"
    yield "Advice", match.advice
    yield "Report", match.report


def _standing(workaround: Workaround, release: str | None) -> str:
    if workaround.holds is not None:
        parts = [f"{'holds' if workaround.holds else 'fails'} on {release}"]
    else:
        ranges = {"holds": workaround.holds_on, "fails": workaround.fails_on}
        parts = [f"{verb} on {', '.join(spans)}" for verb, spans in ranges.items() if spans]
        parts += [f"not run on {release}"] if release else []
    return "; ".join([*parts, *["unverified"] * workaround.unverified]) or "not measured"


def _release_note(answer: Explanation) -> str | None:
    if answer.tensorflow is None:
        named = ", ".join(answer.releases_named)
        why = f"names several releases ({named})" if named else "does not name its release"
        is_wanted = any(not match.harmless for match in answer.matches)
        return f"The log {why}. Add --tf to see what holds on yours." if is_wanted else None
    if answer.measured_on is None and (answer.matches or answer.findings):
        return f"The catalogue has not been measured on {answer.tensorflow}."
    if answer.matches and answer.measured_on != answer.tensorflow:
        return f"For {answer.tensorflow} the catalogue goes by {answer.measured_on}."
    return None


def _print_block(out: Console, block: _Block) -> None:
    out.print(Text(logs.one_line(block.heading), "bold"))
    for label, text in block.fields:
        if text:
            width = None if label == "Command" else min(out.width, _WIDEST)
            lead = f"  {label:<{_LABEL + 1}} "
            print_labelled(out, lead, logs.one_line(text, _LONGEST), width=width)
    out.print()
