"""Tell whether two messages say the same, though their numbers, paths and devices differ."""

import difflib
import re

_INCIDENTAL = re.compile(r"\{\{[^{}]{0,500}\}\}|(?<!\S)\S{0,300}[/\\]\S*|0x[0-9a-f]+|\btmp\w+")
_QUOTED_NAME = re.compile(r"""['"`]([A-Za-z_][A-Za-z_.]*)['"`]""")
_MOST_WORDS = 20
_MOST_PROSE_WORDS = 1000
_FEWEST_TO_VARY = 8
_FEWEST_IN_A_QUOTE = 4


def words(text: str) -> list[str]:
    return re.findall(r"[a-z][a-z_]*[a-z]", _INCIDENTAL.sub(" ", text.lower()))


def says(reported: str, seen: str) -> bool:
    """A long message may have been reworded a little, but not in the names that it quotes."""
    wanted, found = words(reported)[:_MOST_WORDS], words(seen)
    if _holds(found, wanted):
        return True
    names = _QUOTED_NAME.findall(reported[:200])
    if len(wanted) < _FEWEST_TO_VARY or not all(name in seen for name in names):
        return False
    blocks = difflib.SequenceMatcher(None, wanted, found, autojunk=False).get_matching_blocks()
    return sum(block.size for block in blocks if block.size > 1) >= 0.85 * len(wanted)


def is_quoted(message: str, prose: list[str]) -> bool:
    own, size = words(message)[: 2 * _MOST_WORDS], _FEWEST_IN_A_QUOTE
    around = prose[:_MOST_PROSE_WORDS]
    return any(_holds(around, own[at : at + size]) for at in range(len(own) - size + 1))


def _holds(found: list[str], wanted: list[str]) -> bool:
    return not wanted or f" {' '.join(wanted)} " in f" {' '.join(found)} "
