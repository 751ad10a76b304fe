"""Hide the values of variables that were passed to a case without being typed."""

import json
import re
import urllib.parse
from collections.abc import Iterable, Iterator

HIDDEN = "***"
SHORTEST = 4
"""A shorter value, such as 1 or no, would be found all over a log."""

_SHORTEST_PART = 8
_LONGEST_PART = 200


class Mask:
    """Only what is kept is masked. Symptoms are sought in the text as it was printed."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        forms = {form for value in values for form in _forms(value) if len(form) >= SHORTEST}
        longest_first = sorted(map(_bytes, forms), key=len, reverse=True)
        self._pattern = re.compile(b"|".join(map(re.escape, longest_first))) if forms else None
        self._longest = len(longest_first[0]) if forms else 0

    def __call__(self, text: str) -> str:
        if self._pattern is None:
            return text
        return self._pattern.sub(HIDDEN.encode(), _bytes(text)).decode()

    def split(self, data: bytes, *, is_all: bool = False) -> tuple[bytes, bytes]:
        """For a stream: its masked start, and the rest, in which a value may have begun."""
        if self._pattern is None:
            return data, b""
        certain = len(data) if is_all else max(len(data) - self._longest, 0)
        parts, position = [], 0
        for found in self._pattern.finditer(data):
            if found.start() < certain:
                parts += [data[position : found.start()], HIDDEN.encode()]
                position = found.end()
        end = max(position, certain)
        return b"".join([*parts, data[position:end]]), data[end:]


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")


def _forms(value: str) -> Iterator[str]:
    """As Python, JSON and URLs write it; each line; and the two ends that pytest leaves of it."""
    if len(value := value.strip()) < SHORTEST:
        return
    quoted = (repr(value), ascii(value), json.dumps(value), repr(_bytes(value))[1:])
    yield from (value, value.replace("'", "\\'"), *(text[1:-1] for text in quoted))
    yield from (urllib.parse.quote(_bytes(value), safe) for safe in ("", "/"))
    yield urllib.parse.quote_plus(_bytes(value))
    yield from (line for line in map(str.strip, value.splitlines()) if len(line) >= _SHORTEST_PART)
    for size in range(_SHORTEST_PART, min(len(value), _LONGEST_PART)):
        yield from (f"{value[:size]}...", value[-size:])
