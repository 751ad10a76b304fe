"""Read the lines that TensorFlow, absl, `logging` and `warnings` print."""

import re
from dataclasses import dataclass

from harness.outcomes import Level

_ESCAPES = re.compile(
    r"\x1b(?:\[[0-?]{0,64}[ -/]{0,8}[@-~]|\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\))"
)
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")

# Searched anywhere in a line, because a progress bar leaves the cursor after itself.
_PREFIXES = re.compile(
    r"""
      \d\d:\d\d:\d\d\.\d{6}:\ (?P<old>[IWEF])\ \S{1,300}:\d+\]
    | (?P<absl>[IWEF])\d{4}\ \d\d:\d\d:[\d.]{2,20}\ +\d+\ \S{1,300}:\d+\]
    | (?<![A-Za-z_])(?P<logging>INFO|WARNING|ERROR|CRITICAL|FATAL):[\w.]{0,80}:?
    | :\d+:\ (?=\w{0,80}(?P<warnings>W)arning:\ )
    | ^(?=(?P<uncaught>E)xception\ (?:ignored|in\ thread))
    """,
    re.VERBOSE,
)
LOUD_HINTS = (
    ": W ",
    ": E ",
    ": F ",
    "] ",
    "WARNING",
    "ERROR",
    "CRITICAL",
    "FATAL",
    "Warning: ",
    "Exception i",
)
"""Text without any of these holds no line above the level of information."""

# absl prints these before its first message, whatever that message's level.
_BANNERS = ("All log messages before absl::InitializeLog()", "Logging before flag parsing")


@dataclass(frozen=True)
class LogLine:
    level: Level
    text: str
    """What follows the prefix."""

    @property
    def gist(self) -> str:
        """The same for two lines that differ only in numbers and addresses."""
        return re.sub(r"0x[0-9a-fA-F]+|\d+", "0", self.text[:500])


def parse_line(line: str) -> LogLine | None:
    found = _PREFIXES.search(line)
    if not found or not found.lastgroup:
        return None
    letter = found[found.lastgroup][0].replace("C", "F")
    text = line[found.end() :].strip()
    return LogLine(Level.INFO if text.startswith(_BANNERS) else Level(letter), text)


def without_escapes(text: str) -> str:
    return _ESCAPES.sub("", text) if "\x1b" in text else text


def printable(text: str) -> str:
    """Safe for a terminal and for XML: no escape sequence, and no control character."""
    text = without_escapes(text).replace("\r\n", "\n").replace("\r", "\n").replace("\b", "")
    return _CONTROLS.sub("\ufffd", text)


def one_line(text: str, limit: int = 500) -> str:
    line = " ".join(printable(text[: limit * 20]).split())
    return line if len(line) <= limit else line[: limit - 3] + "..."
