"""Judge a release's runs by one question: do they show what the report claims?"""

import re
from collections.abc import Callable, Hashable, Sequence

from harness.engine.config.column import Column
from harness.engine.config.declarations.notebooks import imported_by
from harness.engine.config.platforms import Device
from harness.engine.judging.unverifiable import what_is_lacking
from harness.engine.results import printed
from harness.engine.results.metrics import Tolerance
from harness.engine.results.records import Attempt, Result
from harness.lab.comparator import ChangeKind, Contrast
from harness.lab.lab import Lab
from harness.lab.prober import Prober
from harness.logs import one_line, without_our_folders
from harness.outcomes import Cause, Outcome
from harness.tools.triage.bug_report import BugReport
from harness.tools.triage.claims import BugClaim, Crashes, Prints, Raises, Seen, Sighting
from harness.tools.triage.code import runs_nothing

_NOT_WHOLE = ("NameError", "SyntaxError", "IndentationError", "TabError", "UsageError", "EOFError")
_NO_FILE = re.compile(
    r"No such file|FileNotFoundError|[Ff]ile (not found|does not exist)|Could not (open|find dir)"
    r"|No file or directory|Unable to (synchronously )?open file"
)
_NODE = re.compile(r"\{\{function_node [^}]*\}\} ")
_WRITES = re.compile(r"""save|write|export|dump|mkdir|makedirs|open\(.*['"][wa]b?['"]""")
_SYSTEMS = {"windows": r"windows", "macos": r"mac|apple|metal|m\d", "aarch64": r"aarch64|arm64"}


class BySymptom(Prober):
    """Its states are True where the report's symptom shows, and False where it is absent."""

    def __init__(
        self, lab: Lab, report: BugReport, claim: BugClaim, notify: Callable[[str], None]
    ) -> None:
        super().__init__(lab, notify)
        self._report = report
        self._claim = claim
        self._along = Prints.of(report.output_before_failure, report.code)
        self._elsewhere = report.elsewhere
        """What it may take to show, until it has been seen here."""

    def start(self, ends: Sequence[Column]) -> None:
        self.look(ends)

    def state(self, column: Column) -> Hashable | None:
        return {Seen.SHOWN: True, Seen.ABSENT: False}.get(self._seen_in(column).seen)

    def describe(self, column: Column) -> str:
        return self._seen_in(column).text

    def contrast(self, before: Column, after: Column, *, settle: bool = True) -> Contrast:
        kind = ChangeKind.REGRESSED if self.state(after) else ChangeKind.FIXED
        return Contrast(None, None, kind if self.state(before) != self.state(after) else None)

    def sighting(self, column: Column) -> Sighting:
        """Crashes come and go, and so does an error from memory that was never set."""
        seen, result = self._seen_in(column).seen, self.result(column)
        has_no_error = result.outcome.has_ended_well or result.cause is Cause.SIGNAL
        is_open = seen is Seen.ABSENT or (seen is Seen.UNCLEAR and has_no_error)
        if is_open and not self._is_half(result):
            self.confirm([column])
        return self._seen_in(column)

    def _seen_in(self, column: Column) -> Sighting:
        self.look([column])
        result = self.result(column)
        found = self._sighting(result, [each for each in result.logs if each.outcome.is_verdict])
        return Sighting(found.seen, one_line(_NODE.sub("", without_our_folders(found.text)), 300))

    def _sighting(self, result: Result, attempts: Sequence[Attempt]) -> Sighting:
        if why := why_it_cannot_run(self._report, result):
            return Sighting(Seen.UNCLEAR, why)
        is_vague = isinstance(self._claim, Crashes) and not self._claim.last_words
        if is_vague and result.is_broken_install:  # Any code would die of that.
            return Sighting(Seen.UNCLEAR, str(why_it_is_unfit(result)))
        sightings = list(map(self._in_attempt, attempts))
        if shown := [each for each in sightings if each.seen is Seen.SHOWN]:
            return self._on_this_device(result, shown, len(sightings))
        if why := why_it_is_unfit(result) or self._why_unstable(attempts):
            return Sighting(Seen.UNCLEAR, why)
        if runs_nothing(self._report.code):
            return Sighting(Seen.UNCLEAR, "its code only defines things, and calls none of them")
        last = next((each for each in sightings if each.seen is not Seen.ABSENT), sightings[-1])
        if (needed := self._elsewhere) and not _is_there(needed, result):
            return Sighting(Seen.UNCLEAR, f"the report is about {needed}; here {last.text}")
        return last

    def _in_attempt(self, attempt: Attempt) -> Sighting:
        """An exception may be the right half of a comparison whose wrong half is printed."""
        found = self._claim.look(attempt)
        if found.seen is Seen.SHOWN and isinstance(self._claim, Raises) and self._along.lines:
            beside = self._along.in_log(attempt.log)
            if beside.seen is Seen.ABSENT and not re.search(r"random|\.fit\(", self._report.code):
                return Sighting(Seen.UNCLEAR, f"it raises the same, but {beside.text}")
        return found

    def _on_this_device(self, result: Result, shown: Sequence[Sighting], runs: int) -> Sighting:
        if self._is_half(result):
            return Sighting(Seen.UNCLEAR, "the report compares devices, and only a CPU ran it")
        self._elsewhere = None
        share = f" (in {len(shown)} of {runs} runs)" if len(shown) < runs else ""
        return Sighting(Seen.SHOWN, shown[0].text + share)

    def _is_half(self, result: Result) -> bool:
        """A crash needs no second device to be a bug."""
        is_alone = self._report.compares_devices and result.device is Device.CPU
        return is_alone and not isinstance(self._claim, Crashes)

    def _why_unstable(self, attempts: Sequence[Attempt]) -> str | None:
        if not isinstance(self._claim, Prints):
            return None
        outputs = ["\n".join(printed.lasting_lines(attempt.log)) for attempt in attempts]
        return printed.why_incomparable(outputs, Tolerance())


def why_it_cannot_run(report: BugReport, result: Result) -> str | None:
    """These stand even if the report shows the same error, which then has another cause."""
    if not result.outcome.is_verdict:
        return result.unverifiable or str(result.reason)
    if result.outcome is not Outcome.FAIL or result.symptom:
        return None
    if _NO_FILE.search(result.message or "") and not _WRITES.search(report.code):
        return f"it needs a file that the report does not hold: {result.message}"
    return what_is_lacking(result.logs[-1], imported_by(report.code))


def why_it_is_unfit(result: Result) -> str | None:
    """For a failure that is not the reported one."""
    if result.is_broken_install:
        return f"TensorFlow does not work with these packages: {result.message}"
    if re.search("Could not find device for node|No OpKernel was registered", result.message or ""):
        return f"this device has no kernel for it: {result.message}"
    if result.exception in _NOT_WHOLE or _NO_FILE.search(result.message or ""):
        return f"its code is not whole: {result.message}"
    return f"it was {result.message}; raise --timeout" if result.cause is Cause.TIMEOUT else None


def _is_there(needed: str, result: Result) -> bool:
    if re.fullmatch(r"(?i)gpus?|cuda|cudnn", needed):
        return result.device is Device.GPU
    forms = (form for system, form in _SYSTEMS.items() if system in result.platform)
    return any(re.match(form, needed, re.IGNORECASE) for form in forms)
