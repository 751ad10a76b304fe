"""Find the symptom that a report claims, and judge whether the runs of a release show it."""

import builtins
import re
from collections.abc import Callable, Hashable, Sequence

from harness import logs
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
from harness.outcomes import Cause, Level, Outcome
from harness.tools.triage import claims
from harness.tools.triage.bug_report import SAYS_WRONG, BugReport
from harness.tools.triage.claims import BugClaim, Crashes, Prints, Raises, Seen, Sighting, Warns
from harness.tools.triage.code import definitions_alone

_BARE_WORDS = 30  # A notebook with no more text than this describes no symptom.
_SIGNALS = {
    "SIGSEGV": r"seg(mentation)?[ -]?fault|segv|exit code 139|access violation",
    "SIGFPE": r"floating[ -]point exception|sigfpe|\bfpe\b",
    "SIGILL": r"illegal instruction|sigill",
    "SIGBUS": r"bus error|sigbus",
    "SIGABRT": r"\babort(s|ed)?\b(?!:|Error)|sigabrt|check[ -]?fail|exit code 134",
    "": r"core dump|session crashed|kernel (has )?(died|crashed)",
}
_CLASS = r"(?:\w+\.)*([A-Z]\w*(?:Error|Exception)|Exception|StopIteration)"
_EXCEPTION = re.compile(rf"(?m)^(?:E {{2,}}| {{0,3}}`?){_CLASS}(?::[ \t]*|$)")
_INLINE = re.compile(rf"(?<![\w.]){_CLASS}: ([^`\n]+)")
_WRAPPING = re.compile(
    r"Graph execution error|in (user|converted) code|Detected at node|Node: |\d+ root error"
    r"|Exception encountered when calling|File \"|<stack traces|Traceback"
)
_START_UP = re.compile(
    r"(?i)cuda|cudnn|cublas|cufft|cuinit|tensorrt|dlerror|gpu libraries|numa|absl::InitializeLog"
    r"|computation placer"
)
_HANG = re.compile(
    r"(?i)\b(hangs?|hanging|deadlocks?|(infinite|endless) loop|never (ends|returns))\b"
)
_SAYS_FAILURE = re.compile(
    r"(?i)error|exception|rais|throw|fail|crash|work|br[eo]a?k|cannot|unable"
)
_FRAME = re.compile(r'File "[^\n]*\n +(\S.*)')
_WISH = re.compile(r"(?i)\b(should|expect(ed)? (it|to|an?|that))\b[^\n]*")
_NOT_WHOLE = ("NameError", "SyntaxError", "IndentationError", "TabError", "UsageError", "EOFError")
_NO_FILE = re.compile(
    r"No such file|FileNotFoundError|[Ff]ile (not found|does not exist)|Could not (open|find dir)"
    r"|No file or directory|Unable to (synchronously )?open file"
)
_NODE = re.compile(r"\{\{function_node [^}]*\}\} ")
_WRITES = re.compile(r"""save|write|export|dump|mkdir|makedirs|open\(.*['"][wa]b?['"]""")
_SYSTEMS = {"windows": r"windows", "macos": r"mac|apple|metal|m\d", "aarch64": r"aarch64|arm64"}


def claim_of(report: BugReport, typed: str | None = None) -> BugClaim | None:
    """`typed` is `--symptom`, in which words that are nothing else are a line of the log."""
    if typed:
        return _find(typed, typed, typed, report.code) or Warns(typed)
    return _find(report.log, report.output, report.prose, report.code)


def _find(log: str, output: str, prose: str, code: str) -> BugClaim | None:
    """`log` is all that may hold a message, and `output` the part that the code printed."""
    # Beside a wrong result, an exception that the report never speaks of is start-up noise.
    may_raise = _SAYS_FAILURE.search(prose) or not SAYS_WRONG.search(prose)
    prose = _WISH.sub("", prose)
    if crash := _crash(log, claims.fatal_line(f"{prose}\n{log}")):
        return crash
    if may_raise and (errors := _errors(f"{prose}\n{log}")):
        return Raises(errors)
    if crash := _crash(prose):
        return crash
    if inline := _INLINE.search(prose):
        return Raises([(inline[1], " ".join(inline[2].split()[:8]))])
    if _HANG.search(prose):
        return claims.Hangs()
    lines = [line for line in map(logs.parse_line, log.split("\n")[:2000]) if line]
    spoken_of = claims.words(prose)
    if quoted := next((line for line in lines if claims.is_quoted(line.text, spoken_of)), None):
        return Warns(quoted.text)
    if (prints := Prints.of(_printed_before(output) if 'File "' in output else output, code)).lines:
        return prints
    loud = (line for line in lines if line.level is not Level.INFO)
    unusual = [line for line in loud if not _START_UP.search(line.text)]
    return Warns(unusual[-1].text) if unusual and re.search(r"(?i)warn|log|messag", prose) else None


def shown_claim(attempt: Attempt, report: BugReport) -> BugClaim | None:
    """What a run shows is the symptom if the report speaks of it, or is a notebook with no text."""
    is_bare = report.notebook is not None and len(report.prose.split()) <= _BARE_WORDS
    spoken_of = claims.words(prose := _WISH.sub("", report.prose))
    if attempt.cause is Cause.SIGNAL and (is_bare or re.search(r"(?i)crash", prose)):
        return Crashes(attempt.signal, claims.fatal_line(attempt.log))
    if attempt.cause is Cause.EXCEPTION and attempt.exception:
        message = (attempt.message or "").partition(": ")[2]
        if attempt.exception == "AssertionError" and not attempt.raised_in:  # The reporter's own.
            return Raises([(attempt.exception, "")])
        is_named = not hasattr(builtins, attempt.exception) and attempt.exception in prose
        if is_bare or is_named or claims.is_quoted(message, spoken_of) or _is_in(report, attempt):
            return Raises([(attempt.exception, message)])
    if "nan" in spoken_of and (lines := _commented_nans(attempt.log, report.code)):
        return Prints(lines)
    quoted = [line for line in attempt.warnings if claims.is_quoted(line, spoken_of)]
    found = quoted or (attempt.warnings if is_bare and attempt.cause is None else ())
    return Warns(found[0]) if found else None


def _printed_before(log: str) -> str:
    """The output ahead of the first exception."""
    return re.split(rf'{_EXCEPTION.pattern}|Traceback \(most|File "|-{{20,}}', log, maxsplit=1)[0]


def _is_in(report: BugReport, failure: Attempt) -> bool:
    """Where the report's traceback is cut short, both must come from one line of its code."""
    if errors := _errors(report.log):
        return Raises(errors).look(failure).seen is Seen.SHOWN
    places = (_FRAME.findall(report.log), _FRAME.findall(failure.log), report.code.split("\n"))
    theirs, ours, own = ({line.partition(" #")[0].strip() for line in each} for each in places)
    return bool(theirs & ours & own)


def _commented_nans(log: str, code: str) -> list[str]:
    """Comments hold both what was printed and what should be. Only a NaN is surely the first."""
    comments = " ".join(" ".join(re.findall(r"#(?!.*(?i:expect|should))(.*)", code)).split())
    lines = printed.lasting_lines(log)
    return [line for line in lines if re.search(r"\bnan", line) and line in comments]


def _crash(text: str, last_words: str = "") -> Crashes | None:
    """Only a line that is no log line or exception can tell of a signal."""
    own = "\n".join(
        line for line in text.split("\n") if not (logs.parse_line(line) or _INLINE.search(line))
    )
    named = (name for name, form in _SIGNALS.items() if re.search(form, own, re.IGNORECASE))
    signal = next(named, None)
    return Crashes(signal or None, last_words) if signal is not None or last_words else None


def _errors(log: str) -> list[tuple[str, str]]:
    last = list(_EXCEPTION.finditer(log))[-10:]
    return [(found[1], _own_line(log[found.end() : found.end() + 20_000])) for found in last]


def _own_line(message: str) -> str:
    """Its first, or the first after a wrapper's words and frames."""
    first, *lines = message.split("\n")
    if not _WRAPPING.match(first):
        return first.strip().removesuffix("`")
    depth = None
    for line in filter(str.strip, lines):
        indent = len(line) - len(line.lstrip())
        is_source = depth is not None and indent > depth
        if _WRAPPING.match(line.strip()):
            depth = indent if line.strip().startswith("File") else None
        elif not is_source and claims.words(line):
            return re.sub(rf"^{_CLASS}: ", "", line.strip())
    return ""


class BySymptom(Prober):
    """Its states are True where the report's symptom shows, and False where it is absent."""

    def __init__(
        self, lab: Lab, report: BugReport, claim: BugClaim, notify: Callable[[str], None]
    ) -> None:
        super().__init__(lab, notify)
        self._report = report
        self._claim = claim
        self._along = Prints.of(_printed_before(report.output), report.code)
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
        found = self._sighting(self.result(column))
        return Sighting(found.seen, one_line(_NODE.sub("", without_our_folders(found.text)), 300))

    def _sighting(self, result: Result) -> Sighting:
        if why := why_it_cannot_run(self._report, result):
            return Sighting(Seen.UNCLEAR, why)
        is_vague = isinstance(self._claim, Crashes) and not self._claim.last_words
        if is_vague and result.is_broken_install:  # Any code would die of that.
            return Sighting(Seen.UNCLEAR, str(why_it_is_unfit(result)))
        attempts = [each for each in result.logs if each.outcome.is_verdict]
        sightings = list(map(self._in_attempt, attempts))
        if shown := [each for each in sightings if each.seen is Seen.SHOWN]:
            return self._on_this_device(result, shown, len(sightings))
        why = why_it_is_unfit(result)
        if not why and isinstance(self._claim, Prints):
            outputs = ["\n".join(printed.lasting_lines(attempt.log)) for attempt in attempts]
            why = printed.why_incomparable(outputs, Tolerance())
        if why:
            return Sighting(Seen.UNCLEAR, why)
        if definitions_alone(self._report.code):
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
