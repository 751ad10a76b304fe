"""Make a symptom's pattern quick to rule out, and able to match a message that was wrapped."""

import functools
import re
import sys
from collections.abc import Iterator

import regex

from harness.engine.judging.output import PATTERN_SECONDS

_BREAK = r"(?:[ ]*+\n++)?+"  # Possessive, or `.*` over padded lines takes exponential time.
_WORD = 8
_LONGEST_WRAPPED_GAP = 300
"""Across lines, `.*` would otherwise join the halves of two unrelated messages."""

_TOKEN = re.compile(
    r"""(?:
      (?P<open>\((?:\?(?:[:=!>]|<[=!]|P?<\w+>))?(?![?*]))
    | (?P<close>\))
    | (?P<bar>\|)
    | (?P<edge>[$^]|\\[AbBZ])
    | (?P<set>\.|\\[dDsSwWnt]|\[\^?\]?(?:\\.|[^][\\])*\])
    | \\(?P<escaped>[^A-Za-z0-9])
    | (?P<plain>[^\\()[{*+?])
    )(?P<repeat>(?:[*+?]|\{\d*,?\d*\})[?+]?)?""",
    re.VERBOSE,
)


class Squeezed:
    """Text without its spaces, in which hundreds of keys can be ruled out in one pass."""

    def __init__(self, text: str) -> None:
        self.data = _squeezed(text)
        self._words = set(memoryview(self.data)[: len(self.data) // _WORD * _WORD].cast("Q"))

    def __contains__(self, key: bytes) -> bool:
        words = _words_in(key)
        return not (words and words.isdisjoint(self._words)) and key in self.data


class Finder:
    """Syntax that is not known here, such as an inline flag, is searched for as written."""

    def __init__(self, pattern: str) -> None:
        tokens = list(_TOKEN.finditer(pattern))
        self.pattern = pattern
        self._tokens = tokens if "".join(token[0] for token in tokens) == pattern else []
        branches = _fixed_runs(self._tokens)
        self._keys = [max(runs, key=len) for runs in branches]
        """Squeezed text that holds none of these cannot match."""
        self.fixed_text = min(sum(map(len, runs)) for runs in branches)
        """How many characters any match must have exactly."""

    @functools.cached_property
    def _forms(self) -> list[regex.Pattern[str]]:
        """The pattern as written, then with a line break allowed before any character."""
        sources = [self.pattern, *(["".join(_wrappable(self._tokens))] if self._tokens else [])]
        return [regex.compile(source, regex.MULTILINE) for source in sources]

    def may_match(self, squeezed_text: Squeezed) -> bool:
        return any(key in squeezed_text for key in self._keys)

    def matches(self, text: str, squeezed_text: Squeezed) -> Iterator[regex.Match[str]]:
        if self.may_match(squeezed_text):
            for form in self._forms:
                yield from form.finditer(text, timeout=PATTERN_SECONDS)

    def is_in(self, text: str) -> bool:
        return any(self.matches(text, Squeezed(text)))


finder_for = functools.cache(Finder)


def _squeezed(text: str) -> bytes:
    """The same however the text is wrapped, and whether or not Markdown took its backticks."""
    return text.encode("utf-8", "replace").translate(None, b" \n`")


@functools.cache
def _words_in(key: bytes) -> frozenset[int]:
    """Wherever a key of two words' length stands, one of these fills a whole word of the text."""
    starts = range(_WORD if len(key) >= 2 * _WORD - 1 else 0)
    return frozenset(int.from_bytes(key[at : at + _WORD], sys.byteorder) for at in starts)


def _wrappable(tokens: list[re.Match[str]]) -> Iterator[str]:
    """No break is allowed before a match's first character, which the search skips ahead to."""
    has_begun = False
    had_begun = [False]  # At the opening of each group that is still open.
    for token in tokens:
        if token["open"]:
            had_begun.append(has_begun)
        elif token["close"]:
            had_begun.pop()
        elif token["bar"]:
            has_begun = had_begun[-1]
        elif token[0] == "`" and not has_begun:
            continue
        elif not token["edge"]:
            yield _wrappable_character(token, _BREAK if has_begun else "")
            has_begun = True
            continue
        yield token[0]


def _wrappable_character(token: re.Match[str], before: str) -> str:
    repeat = token["repeat"] or ""
    atom = token[0].removesuffix(repeat)
    if atom in (" ", r"\ ", r"\s"):
        return rf"(?:\s++|(?<=\s)){repeat}"
    if atom == "`":
        repeat = "?"
    if repeat.startswith(("*", "+")):
        repeat = f"{{{int(repeat[0] == '+')},{_LONGEST_WRAPPED_GAP}}}{repeat[1:]}"
    return f"(?:{before}{atom}){repeat}"


def _fixed_runs(tokens: list[re.Match[str]]) -> list[list[bytes]]:
    """For each alternative of the whole pattern, the stretches of text that it must contain."""
    branches = [[b""]]
    depth = 0
    for token in tokens:
        depth += bool(token["open"]) - bool(token["close"])
        character = token["plain"] or token["escaped"]
        if token["bar"] and not depth:
            branches.append([b""])
        elif character and not (depth or token["repeat"]):
            branches[-1][-1] += _squeezed(character)
        else:
            branches[-1].append(b"")
    return branches
