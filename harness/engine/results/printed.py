"""Compare what was printed, without what changes from one run or release to the next anyway."""

import itertools
import re
from collections.abc import Sequence

from harness import logs
from harness.engine.results.metrics import Tolerance
from harness.files import MEGABYTE

LIMIT = 4 * MEGABYTE
FEWEST_RUNS = 3
"""On each release, to see whether its output varies."""

_PROGRESS = re.compile(
    r"^\s*\d+/(\d+|Unknown)\s+(- |\d+s |\[[=>.]+\])|[\u2501\u2588]|\d%\||\d(it/s|s/it)\]"
    r"|^(CPU times|Wall time): | per loop \(mean"
)
NUMBER = r"[-+]?(?:\d++(?:\.\d*+)?|\.\d++)(?:[eE][-+]?\d++)?"
_INCIDENTAL = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\bnp\.\w+\(([^()]*)\)", r"\1"),  # NumPy 2 prints a scalar with its type.
        (r"\bnp\.(True|False)_", r"\1"),
        (r"\b0x[0-9a-fA-F]{6,}", "ADDRESS"),
        (r"(?<!\w)tmp\w{6,}", "TEMPORARY"),
        (r"\b\d{4}-\d\d-\d\d\b|(?<![\d.])T?\d\d?:\d\d:\d\d(\.\d+)?", "TIME"),
        (r"(?<![\w.])v?\d+\.\d+\.\d+[\w.+-]*", "VERSION"),
        (r"(?i)(version_{0,2}\W{1,4})\d+\.\d+", r"\1VERSION"),
        (rf"(?<![\w.]){NUMBER} ?([mu\u00b5n]?s|secs?|seconds|minutes)\b", "TIME"),
        (
            rf"(?i)((?<![a-z])(time|elapsed|took|duration)\b[a-z ()]{{0,20}}[:= ] *){NUMBER}",
            r"\1TIME",
        ),
    )
]
_TOKEN = re.compile(rf"(?:{NUMBER}|nan|inf)(?=j\b|[^\w.]|$)|\w+|\S")


def is_left_out(line: str) -> bool:
    """Whether it is a progress bar's or a log's."""
    return bool(_PROGRESS.search(line) or logs.parse_line(line))


def lasting_lines(text: str) -> list[str]:
    """Without versions, addresses, times, progress bars and log lines."""
    lines = []
    for line in logs.without_escapes(text).replace("\r\n", "\n").split("\n"):
        line = line.rpartition("\r")[2]
        if is_left_out(line):
            continue
        line = " ".join(logs.without_our_folders(logs.printable(line)).split())
        for pattern, replacement in _INCIDENTAL:
            line = pattern.sub(replacement, line)
        lines += [line] if line else []
    return lines


def tokens(line: str) -> list[str]:
    return _TOKEN.findall(line)


def is_number(token: str) -> bool:
    return bool(re.fullmatch(NUMBER, token))


def are_alike(before: str, after: str, tolerance: Tolerance) -> bool:
    """Of two tokens. Whole numbers, such as shapes and counts, must be equal."""
    if before == after:
        return True
    if not (is_number(before) and is_number(after)) or (before + after).replace("-", "").isdigit():
        return False
    return tolerance.allows("", float(before), float(after))


def difference(before: str, after: str, tolerance: Tolerance) -> str | None:
    """The first lines that differ. Where an array's lines are broken does not matter."""
    if before == after:
        return None
    sides = (
        ((token, line) for line in text.split("\n") for token in tokens(line))
        for text in (before, after)
    )
    for (old, first), (new, second) in itertools.zip_longest(*sides, fillvalue=("", "no more")):
        if not are_alike(old, new, tolerance):
            return " -> ".join(_where_they_part(first, second))
    return None


def why_incomparable(outputs: Sequence[str], tolerance: Tolerance) -> str | None:
    """`outputs` are those of one release's runs."""
    if not outputs:
        return "its output was not recorded; run it with --compare-output"
    varying = (difference(outputs[0], other, tolerance) for other in outputs[1:])
    if example := next(filter(None, varying), None):
        return f"unstable: its output varies between runs ({example})"
    return None


def _where_they_part(first: str, second: str) -> list[str]:
    shared = next(
        (at for at, pair in enumerate(zip(first, second, strict=False)) if len(set(pair)) > 1), 0
    )
    start = max(shared - 40, 0)
    return [logs.one_line("..." * bool(start) + line[start:], 90) for line in (first, second)]
