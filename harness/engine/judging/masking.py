"""Hide secrets, and the passwords inside them, in the forms in which programs write them."""

import base64
import json
import mmap
import re
import urllib.parse
from collections.abc import Iterable, Iterator
from pathlib import Path

from harness.engine.config.credentials import HIDDEN, passwords_in

SHORTEST = 4
"""A shorter value, such as 1 or no, would be found all over a log."""

_SHORTEST_PART = 8
_LONGEST_PART = 200


class Mask:
    """Only what is kept is masked. Symptoms are sought in the text as it was printed."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        parts = [part for value in values for part in _parts(value)]
        forms = {form for part in parts for form in (*_forms(part), *_pieces(part))}
        longest_first = sorted(map(_bytes, forms), key=len, reverse=True)
        self._pattern = re.compile(b"|".join(map(re.escape, longest_first))) if forms else None
        self._longest = len(longest_first[0]) if forms else 0

    def __call__(self, text: str) -> str:
        if self._pattern is None:
            return text
        return self._pattern.sub(HIDDEN.encode(), _bytes(text)).decode()

    def whole_words(self, text: str, stand_in: str = HIDDEN) -> str:
        """Leaves alone a number that only happens to hold the digits of a value."""
        if self._pattern is None:
            return text
        apart = rb"(?<![\d.])(?:%b)(?!\.?\d)" % self._pattern.pattern
        return re.sub(apart, stand_in.encode(), _bytes(text)).decode()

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


def is_in_file(value: str, path: Path) -> bool:
    """Without a pattern, which would be slow on a model of gigabytes."""
    if not path.stat().st_size:
        return False
    forms = {_bytes(form) for part in _parts(value) for form in _forms(part)}
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return any(content.find(form, 0) >= 0 for form in forms)


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")


def _parts(value: str) -> list[str]:
    parts = (each.strip() for each in (value, *passwords_in(value)))
    return [part for part in parts if len(part) >= SHORTEST]


def _forms(value: str) -> Iterator[str]:
    """As Python, JSON, URLs and Base64 write it, and each of its lines."""
    quoted = (repr(value), ascii(value), json.dumps(value), repr(_bytes(value))[1:])
    yield from (value, value.replace("'", "\\'"), *(text[1:-1] for text in quoted))
    yield from (urllib.parse.quote(_bytes(value), safe) for safe in ("", "/"))
    yield urllib.parse.quote_plus(_bytes(value))
    yield from (line for line in map(str.strip, value.splitlines()) if len(line) >= _SHORTEST_PART)
    if len(value) >= _SHORTEST_PART:
        # It may start anywhere in a group of three bytes, as it does in an Authorization header.
        for data in (_bytes(value)[start:] for start in range(3)):
            yield base64.b64encode(data[: len(data) // 3 * 3]).decode()


def _pieces(value: str) -> Iterator[str]:
    """What pytest leaves of a value when it cuts out the middle, and any long part of a token."""
    is_token = re.fullmatch(r"(?=.*\d)[\w+=.-]{16,}", value)
    for size in range(_SHORTEST_PART, min(len(value), _LONGEST_PART)):
        yield from (f"{value[:size]}...", value[-size:])
        if is_token:
            yield from (value[:size], value[size - _SHORTEST_PART : size])
