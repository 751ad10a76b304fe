"""Search a case's output as it streams past, and keep only its start and its end."""

import codecs
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import regex

from harness import logs
from harness.outcomes import Level

HEAD = 64 * 1024
TAIL = 192 * 1024
PATTERN_SECONDS = 5.0

_LONGEST_LINE = 1024 * 1024
_OVERLAP = 16 * 1024  # A longer line is searched in pieces, which overlap by this much.
_MOST_MATCHES = 1000
_MOST_WARNINGS = 1000


@dataclass(frozen=True)
class MatchedLine:
    line: str
    level: Level | None


@dataclass(frozen=True)
class Output:
    log: str = ""
    matched: Mapping[str, MatchedLine] | None = None
    """The loudest line that matched each symptom's pattern."""
    warnings: tuple[logs.LogLine, ...] = ()
    too_slow: str | None = None
    """A symptom whose pattern ran out of time, so that its absence proves nothing."""


class Scanner:
    def __init__(self, patterns: Mapping[str, str]) -> None:
        self._patterns = {
            name: regex.compile(text, regex.MULTILINE) for name, text in patterns.items()
        }
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._unfinished = ""
        self._head = b""
        self._tail = b""
        self._size = 0
        self._matched: dict[str, MatchedLine] = {}
        self._seen = dict.fromkeys(patterns, 0)
        self._warnings: dict[str, logs.LogLine] = {}
        self._too_slow: str | None = None

    def feed(self, data: bytes) -> None:
        room = HEAD - len(self._head)
        self._head += data[:room]
        self._tail = (self._tail + data[room:])[-TAIL:]
        self._size += len(data)
        text = self._unfinished + self._decode(data).replace("\r", "\n")
        whole, _, self._unfinished = text.rpartition("\n")
        self._scan(whole)
        if len(self._unfinished) > _LONGEST_LINE:
            self._scan(self._unfinished)
            self._unfinished = self._unfinished[-_OVERLAP:]

    def finish(self) -> Output:
        self._scan(self._unfinished + self._decode(b"", True))
        cut = self._size - len(self._head) - len(self._tail)
        gap = f"\n[{cut} bytes of output are not kept]\n".encode() if cut else b""
        log = logs.printable((self._head + gap + self._tail).decode("utf-8", "replace"))
        return Output(log, self._matched, tuple(self._warnings.values()), self._too_slow)

    def _scan(self, text: str) -> None:
        text = logs.without_escapes(text)
        for name in self._patterns:
            if name != self._too_slow and self._seen[name] < _MOST_MATCHES:
                try:
                    self._look_for(name, text)
                except TimeoutError:
                    self._too_slow = name
        if len(self._warnings) < _MOST_WARNINGS and any(hint in text for hint in logs.LOUD_HINTS):
            for line in filter(None, map(logs.parse_line, dict.fromkeys(text.split("\n")))):
                if line.level is not Level.INFO:
                    kept = logs.LogLine(line.level, line.text[:2000])
                    self._warnings.setdefault(line.gist, kept)

    def _look_for(self, name: str, text: str) -> None:
        for line, position in matching_lines(self._patterns[name], text):
            self._seen[name] += 1
            parsed = logs.parse_line(line)
            level = parsed.level if parsed else None
            known = self._matched.get(name)
            if known is None or _loudness(level) > _loudness(known.level):
                short = parsed is not None and self._patterns[name].search(
                    parsed.text[:400], timeout=PATTERN_SECONDS
                )
                shown = parsed.text if parsed and short else line[max(0, position - 200) :]
                self._matched[name] = MatchedLine(logs.one_line(shown), level)


def matching_lines(pattern: regex.Pattern[str], text: str) -> Iterator[tuple[str, int]]:
    """Each line that matches by itself, and where. The whole text is searched first, for speed."""
    start = 0
    while start < len(text) and (found := pattern.search(text, start, timeout=PATTERN_SECONDS)):
        begin = text.rfind("\n", 0, found.start()) + 1
        end = text.find("\n", found.start())
        line = text[begin:] if end < 0 else text[begin:end]
        if alone := pattern.search(line, timeout=PATTERN_SECONDS):
            yield line, alone.start()
        start = begin + len(line) + 1


def _loudness(level: Level | None) -> int:
    return list(Level).index(level) if level else -1
