"""Find what a report claims: in its logs, else in its words, else in what its code then does."""

import builtins
import re
from collections.abc import Iterator

from harness import logs
from harness.engine.results.printed import lasting_lines
from harness.engine.results.records import Attempt
from harness.outcomes import Cause, Level
from harness.tools.triage.claims import (
    BugClaim,
    Crashes,
    Hangs,
    Prints,
    Raises,
    Seen,
    Warns,
    fatal_line,
    is_quoted,
    words,
)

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
SAYS_WRONG = re.compile(r"(?i)wrong|incorrect|inconsisten|mismatch|differ|expected|instead|\bnan\b")
_SAYS_FAILURE = re.compile(
    r"(?i)error|exception|rais|throw|fail|crash|work|br[eo]a?k|cannot|unable"
)
_FRAME = re.compile(r'File "[^\n]*\n +(\S.*)')
_WISH = re.compile(r"(?i)\b(should|expect(ed)? (it|to|an?|that))\b[^\n]*")


def find_claim(log: str, output: str, prose: str, code: str) -> BugClaim | None:
    """`log` is all that may hold a message, and `output` the part that the code printed."""
    # Beside a wrong result, an exception that the report never speaks of is start-up noise.
    may_raise = _SAYS_FAILURE.search(prose) or not SAYS_WRONG.search(prose)
    prose = _WISH.sub("", prose)
    if crash := _crash(log, fatal_line(f"{prose}\n{log}")):
        return crash
    if may_raise and (errors := list(_errors(f"{prose}\n{log}"))):
        return Raises(errors)
    if crash := _crash(prose):
        return crash
    if inline := _INLINE.search(prose):
        return Raises([(inline[1], " ".join(inline[2].split()[:8]))])
    if _HANG.search(prose):
        return Hangs()
    lines = [line for line in map(logs.parse_line, log.split("\n")[:2000]) if line]
    spoken_of = words(prose)
    if quoted := next((line for line in lines if is_quoted(line.text, spoken_of)), None):
        return Warns(quoted.text)
    if (prints := Prints.of(printed_before(output) if 'File "' in output else output, code)).lines:
        return prints
    loud = (line for line in lines if line.level is not Level.INFO)
    unusual = [line for line in loud if not _START_UP.search(line.text)]
    return Warns(unusual[-1].text) if unusual and re.search(r"(?i)warn|log|messag", prose) else None


def typed_claim(text: str, code: str) -> BugClaim:
    """That of `--symptom`. Words that are nothing else are a line of the log."""
    return find_claim(text, text, text, code) or Warns(text)


def shown_claim(
    attempt: Attempt, log: str, prose: str, code: str, *, is_bare: bool
) -> BugClaim | None:
    """What a run shows is the symptom if the report speaks of it, or `is_bare` and says nothing."""
    spoken_of = words(prose := _WISH.sub("", prose))
    if attempt.cause is Cause.SIGNAL and (is_bare or re.search(r"(?i)crash", prose)):
        return Crashes(attempt.signal, fatal_line(attempt.log))
    if attempt.cause is Cause.EXCEPTION and attempt.exception:
        message = (attempt.message or "").partition(": ")[2]
        if attempt.exception == "AssertionError" and not attempt.raised_in:  # The reporter's own.
            return Raises([(attempt.exception, "")])
        is_named = not hasattr(builtins, attempt.exception) and attempt.exception in prose
        if is_bare or is_named or is_quoted(message, spoken_of) or _is_in(log, attempt, code):
            return Raises([(attempt.exception, message)])
    if "nan" in spoken_of and (lines := _commented_nans(attempt.log, code)):
        return Prints(lines)
    quoted = [line for line in attempt.warnings if is_quoted(line, spoken_of)]
    found = quoted or (attempt.warnings if is_bare and attempt.cause is None else ())
    return Warns(found[0]) if found else None


def printed_before(log: str) -> str:
    """The output ahead of the first exception."""
    ends = re.search(
        rf'Traceback \(most|File "|-{{20,}}|{_EXCEPTION.pattern[4:]}', log, re.MULTILINE
    )
    return log[: ends.start()] if ends else log


def _is_in(log: str, failure: Attempt, code: str) -> bool:
    """Where the report's traceback is cut short, both must come from one line of its code."""
    if errors := list(_errors(log)):
        return Raises(errors).look(failure).seen is Seen.SHOWN
    places = (_FRAME.findall(log), _FRAME.findall(failure.log), code.split("\n"))
    theirs, ours, own = ({line.partition(" #")[0].strip() for line in each} for each in places)
    return bool(theirs & ours & own)


def _commented_nans(log: str, code: str) -> list[str]:
    """Comments hold both what was printed and what should be. Only a NaN is surely the first."""
    comments = " ".join(" ".join(re.findall(r"#(?!.*(?i:expect|should))(.*)", code)).split())
    return [line for line in lasting_lines(log) if re.search(r"\bnan", line) and line in comments]


def _crash(text: str, last_words: str = "") -> Crashes | None:
    """Only a line that is no log line or exception can tell of a signal."""
    own = "\n".join(
        line for line in text.split("\n") if not (logs.parse_line(line) or _INLINE.search(line))
    )
    named = (name for name, form in _SIGNALS.items() if re.search(form, own, re.IGNORECASE))
    signal = next(named, None)
    return Crashes(signal or None, last_words) if signal is not None or last_words else None


def _errors(log: str) -> Iterator[tuple[str, str]]:
    for found in list(_EXCEPTION.finditer(log))[-10:]:
        first, *others = log[found.end() : found.end() + 20_000].split("\n")
        yield (
            found[1],
            _inner_line(others) if _WRAPPING.match(first) else first.strip().removesuffix("`"),
        )


def _inner_line(lines: list[str]) -> str:
    """The first after a wrapper's words and frames."""
    depth = None
    for line in filter(str.strip, lines):
        indent = len(line) - len(line.lstrip())
        is_source = depth is not None and indent > depth
        if _WRAPPING.match(line.strip()):
            depth = indent if line.strip().startswith("File") else None
        elif not is_source and words(line):
            return re.sub(rf"^{_CLASS}: ", "", line.strip())
    return ""
