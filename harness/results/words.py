"""The phrases that every report uses for a result, so that they agree."""

import collections
from collections.abc import Iterable, Sequence

from harness import logs
from harness.config.platforms import Device
from harness.outcomes import Level, Outcome
from harness.results.history import Event
from harness.results.records import Report, Result, Verdict


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def outcome_phrase(outcome: Outcome, symptom: str | None, level: Level | None) -> str:
    details = ", ".join(filter(None, (symptom, level)))
    return f"{outcome} ({details})" if details else str(outcome)


def verdict_phrase(verdict: Verdict) -> str:
    if verdict.is_broken_install:
        return "fail (broken install)"
    kind = verdict.exception or verdict.signal or verdict.cause
    if isinstance(verdict, Result) and verdict.fails_differently:
        return f"fails differently ({kind})"
    return outcome_phrase(verdict.outcome, verdict.symptom or kind, verdict.level)


def got(result: Result) -> str:
    phrase = verdict_phrase(result)
    if not result.flaky:
        return phrase
    counts = ", ".join(f"{number} {outcome}" for outcome, number in result.counts.items())
    return f"{phrase}, flaky: {counts}"


def expected(result: Result) -> str | None:
    if result.expected is None:
        return None
    phrase = outcome_phrase(result.expected, result.expected_symptom, result.expected_level)
    return phrase + " [unverified]" * result.unverified


def finding(result: Result) -> str:
    """What happened, and what was expected if that differs."""
    wanted = expected(result)
    return f"expected {wanted}, got {got(result)}" if wanted and result.surprise else got(result)


def turn_phrase(event: Event, after: Result) -> str:
    what = str(event.turn)
    if event.turn.is_regression:
        what = "broke" if after.outcome is Outcome.FAIL else "began to warn"
    where = f" ({after.place})" if after.variant and not after.variant.startswith("req-") else ""
    return f"{what} in {event.after}{where}, after {event.before}"


def place(result: Result) -> str:
    return result.column + (" on the GPU" if result.device is Device.GPU else "")


def emulations(results: Iterable[Result]) -> list[str]:
    return sorted(
        {name for result in results for name in (result.emulation or "").split("+") if name}
    )


def broken_installs(report: Report) -> list[str]:
    lines = []
    for name, environment in report.environments.items():
        if environment.broken:
            dated = environment.deps == "release"
            when = (
                "today's dependencies"
                if environment.deps == "latest"
                else f"those of {environment.deps}"
            )
            advice = "" if dated else f" This is with {when}; try --deps release."
            cause = logs.one_line(environment.broken.partition(". ")[0], 200).rstrip(".")
            lines.append(f"{name} is a broken install: {cause}.{advice}")
    return lines


def summary(results: Sequence[Result]) -> list[str]:
    """The totals, then a line for each thing that kept cells from running."""
    outcomes = collections.Counter(result.outcome for result in results)
    parts = [f"{outcomes[outcome]} {outcome}" for outcome in Outcome if outcomes[outcome]]
    surprises = sum(result.surprise for result in results)
    notes = [count(surprises, "surprise") if surprises else "no surprises"]
    if flaky := sum(result.flaky for result in results):
        notes.append(f"{flaky} flaky")
    if reused := sum(bool(result.reused) for result in results):
        notes.append(f"{reused} reused")
    lines = [f"{count(len(results), 'cell')}: {', '.join(parts)}; {', '.join(notes)}."]
    on_gpu = [result for result in results if result.device is Device.GPU]
    without_gpu = [result for result in on_gpu if result.reason == "no GPU"]
    if on_gpu:
        ran = sum(result.outcome.is_verdict for result in on_gpu)
        lines.append(
            f"{ran} of {count(len(on_gpu), 'GPU cell')} ran{': no GPU' * bool(without_gpu)}."
        )
    reasons = collections.Counter(
        (result.outcome, result.reason, result.column if result.outcome is Outcome.ERROR else "")
        for result in results
        if not result.outcome.is_verdict and result.reason != "no GPU"
    )
    for (outcome, reason, column), number in sorted(
        reasons.items(), key=lambda item: item[0][0] is Outcome.ERROR
    ):
        what = f"had an error in {column}" if outcome is Outcome.ERROR else "skipped"
        lines.append(
            f"{count(number, 'cell')} {what}: {logs.one_line(reason or '', 1000).rstrip('.')}."
        )
    return lines
