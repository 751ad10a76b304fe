"""Split one run of pytest into an attempt at each test, and one at the session as a whole."""

import re
from collections.abc import Mapping, Sequence

from pydantic import ValidationError

from harness import logs
from harness.config.scenario import Symptom
from harness.judging import judge
from harness.judging.health import Health
from harness.judging.observation import Ending, Observation
from harness.judging.output import Scanner
from harness.outcomes import Cause, Outcome
from harness.results.records import Attempt, Record

_SOME_FAILED = 1  # pytest's exit code.


class _Note(Record):
    test: str
    event: str
    message: str = ""
    log: str = ""
    seconds: float = 0.0


def split(
    whole: Attempt, observation: Observation, symptoms: Mapping[str, Symptom], health: Health
) -> dict[str | None, Attempt]:
    """By the test's id. The session, under None, fails when the tests do not tell all."""
    if whole.outcome is Outcome.ERROR:
        return {None: whole}
    notes: dict[str, list[_Note]] = {}
    for line in observation.ending.tests.splitlines():
        try:
            note = _Note.model_validate_json(line)
        except ValidationError:
            continue  # A crash may cut the last line. Its test then counts as unfinished.
        notes.setdefault(note.test or "(collection)", []).append(note)
    tests = {test: _attempt(own, whole, symptoms, health) for test, own in notes.items()}
    parts: dict[str | None, Attempt] = {None: _session(whole, tests, notes)}
    parts.update(tests.items())
    return parts


def _session(
    whole: Attempt, tests: Mapping[str, Attempt], notes: Mapping[str, list[_Note]]
) -> Attempt:
    failed = [test for test, attempt in tests.items() if attempt.outcome is Outcome.FAIL]
    uncollected = [test for test in failed if all(note.event != "started" for note in notes[test])]
    has_ended = whole.cause is None or (
        whole.cause is Cause.EXIT and whole.exit_code == _SOME_FAILED
    )
    is_whole = all(own[-1].event != "started" for own in notes.values())
    if uncollected:
        problem = f"{', '.join(uncollected[:3])} could not be collected"
    elif not any(attempt.outcome.is_verdict for attempt in tests.values()):
        problem = f"no test ran; {whole.message}" if whole.cause else "no test ran"
    elif has_ended and is_whole and (failed or whole.cause is None):
        return Attempt(
            outcome=Outcome.PASS, exit_code=whole.exit_code, seconds=whole.seconds, log=whole.log
        )
    else:
        return whole
    failure = {
        "outcome": Outcome.FAIL,
        "cause": whole.cause or Cause.EXIT,
        "message": logs.one_line(problem),
    }
    return whole.model_copy(update=failure)


def _attempt(
    notes: Sequence[_Note], whole: Attempt, symptoms: Mapping[str, Symptom], health: Health
) -> Attempt:
    events = {note.event: note for note in reversed(notes)}
    if "started" in events and "finished" not in events and "failed" not in events:
        if whole.outcome is Outcome.FAIL:
            return whole
        return Attempt(outcome=Outcome.ERROR, reason="pytest ended without finishing this test")
    if note := events.get("failed") or events.get("passed"):
        return _judged(note, symptoms, health)
    reason = events["skipped"].message if "skipped" in events else "pytest stopped before this test"
    return Attempt(outcome=Outcome.SKIP, reason=logs.one_line(reason.removeprefix("Skipped: ")))


def _judged(note: _Note, symptoms: Mapping[str, Symptom], health: Health) -> Attempt:
    """Through the same judge as a script, so that --match and a broken install mean the same."""
    scanner = Scanner(
        {name: symptom.pattern for name, symptom in symptoms.items() if symptom.pattern}
    )
    scanner.feed(note.log.encode("utf-8", "replace"))
    ending = Ending(started=True, completed=True, exit_code=0, seconds=note.seconds)
    if note.event == "failed":
        text = re.sub(r"^E\s+", "", note.message)
        named = re.match(r"(?:\w+\.)*(\w+)(?::|$)", text)
        kind = named[1] if named else "AssertionError"
        ending = Ending(
            started=True, seconds=note.seconds, exception=kind, exception_text=text or kind
        )
    output = scanner.finish()
    verdict = judge.judge(Observation(ending, output), symptoms, health, any_warning=False)
    return Attempt(**dict(verdict), log=output.log)
