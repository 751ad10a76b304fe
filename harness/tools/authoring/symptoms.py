"""Word a new scenario's symptoms from the ways in which its script failed."""

import re
from collections.abc import Iterable

from harness.engine.config.scenario import Symptom
from harness.engine.results.records import Result
from harness.outcomes import Cause, Outcome

_LONGEST = 120
_VARYING = re.compile(r"(0x[0-9a-fA-F]+|(?<!\w)(?:[A-Za-z]:\\|/)[^\s'\"]+|\d+)")
_NODES = re.compile(r"(?:\{\{.*?\}\} )+")  # Some releases name the graph's nodes first.
_SPECIAL = re.compile(r"[][\\.^$*+?{}()|]")


def symptoms_seen(results: Iterable[Result]) -> list[Symptom]:
    """A failure in a broken install is not the script's own."""
    failures = [
        result
        for result in results
        if result.outcome is Outcome.FAIL and not result.is_broken_install
    ]
    return list(dict.fromkeys(filter(None, map(_symptom, failures))))


def pattern_for(message: str) -> str:
    """The message's first sentence, with room for addresses, paths and numbers to vary."""
    sentence = _NODES.sub("\0", message).partition(". ")[0]
    if len(sentence) > _LONGEST:
        sentence = sentence[:_LONGEST].rsplit(" ", 1)[0]
    return "".join(
        r"\S+" if position % 2 else _SPECIAL.sub(r"\\\g<0>", part)
        for position, part in enumerate(_VARYING.split(sentence))
    ).replace("\0", ".*")


def _symptom(result: Result) -> Symptom | None:
    match result.cause:
        case Cause.EXCEPTION if result.message:
            return Symptom(exception=_as_raised(pattern_for(result.message), result))
        case Cause.TIMEOUT:
            return Symptom(timeout=True)
        case Cause.SIGNAL:
            return _signal(result.signal)
        case Cause.EXIT:
            return Symptom(exit=result.exit_code)
    return None


def _as_raised(pattern: str, result: Result) -> str:
    """A result's message is on one line, and the exception's own text may not have been."""
    is_exact = any(re.search(pattern, attempt.log) for attempt in result.logs)
    return pattern if is_exact else pattern.replace(" ", r"\s+")


def _signal(name: str | None) -> Symptom | None:
    try:
        return Symptom(signal=name)
    except ValueError:  # Not one of the signals that a scenario can declare.
        return None
