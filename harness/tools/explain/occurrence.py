"""A message that was found in a log, and whether the text around it suits a symptom."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from harness import logs
from harness.engine.config.scenario import SYSTEMS, Context, Symptom
from harness.tools.explain.log_text import OVERLAP, Piece
from harness.tools.explain.patterns import Finder, Squeezed, finder_for

_QUOTED = 160
_AFTER = 1500
_CODE = 1200
_MOST = 20
"""Of one message in one piece. A log may repeat it a million times."""

# A traceback quotes the code around a line, and with it the text of errors that were not raised.
_QUOTED_CODE = re.compile(
    r"""(?:raise|assert)\ .*["']
    | (?:-+>\ *|\u2771\ *)? (?:\d+|\[\d+\]\(\S+\)) \ +
      (?:[\w.=,\ ]*\(\ *|(?:assert|raise)\ .*)? [rf]?["']""",
    re.VERBOSE,
)
# pytest quotes whole functions. There a text opens its line, after its call or its earlier part.
_CONTINUED_TEXT = re.compile(r"""(?m)(?:\w\(|^[rf]?["'].*["'])\n[rf]?["'].*\Z""")
# As Python, IPython and pytest write a frame.
_FRAME = re.compile(r'File "([^"\n]{1,400})", line|(\S{1,400}\.py)(?::\d+[:,]?)? in ')
_GO_BETWEEN = re.compile(r"importlib|lazy_|(module|deprecation)_wrapper")
_PACKAGE = re.compile(r"(?:site|dist)-packages[/\\]+(\w+)")
_SYSTEMS = {
    "windows": re.compile(r"\b[A-Za-z]:[/\\]|\\site-packages\\|\.dll\b|The system cannot find"),
    "macos": re.compile(r"(?<![\w:])/(Users|Library|opt/homebrew)/|\.dylib\b"),
    "linux": re.compile(r"(?<![\w:])/(home|usr|root|content|kaggle|opt/conda|mnt|tmp)/"),
}

_PATH = re.compile(r": *((?:\\\\\?\\)?(?:[A-Za-z]:)?[^:]*?) *(?::| to:|$)")
_ABSOLUTE = re.compile(r"[A-Za-z]:|[/\\]")


@dataclass(frozen=True)
class Occurrence:
    line: int
    text: str
    """The message's line."""
    parts: Mapping[str, str]
    """What the pattern's named groups matched."""
    before: str
    after: str
    """From the start of the message on."""

    @property
    def around(self) -> str:
        return self.before + self.after

    @property
    def code(self) -> str:
        """The last lines before it, in which a traceback quotes what failed."""
        return self.before[-_CODE:]

    @property
    def names_tensorflow(self) -> bool:
        return bool(re.search(r"(?i)tensorflow|keras|\btf\.", self.around))

    @property
    def is_another_librarys(self) -> bool:
        """These have classes and methods of the same names."""
        return bool(re.search(r"torch|sklearn", self.traceback))

    @property
    def traceback(self) -> str:
        return self.before.rpartition("(most recent call last)")[2]

    @property
    def frames(self) -> list[str]:
        """Their files, innermost last."""
        return [python or other for python, other in _FRAME.findall(self.traceback)]

    @property
    def package(self) -> str | None:
        """The installed package whose code raised the error, if one did."""
        real = [file for file in self.frames if not _GO_BETWEEN.search(file)]
        found = _PACKAGE.search(real[-1]) if real else None
        return found[1] if found else None

    @property
    def system(self) -> str | None:
        return next((name for name, sign in _SYSTEMS.items() if sign.search(self.around)), None)


def occurrences(finder: Finder, piece: Piece, squeezed_text: Squeezed) -> Iterator[Occurrence]:
    text = piece.text
    ends: set[int] = set()
    for found in finder.matches(text, squeezed_text):
        at = found.start()
        start = max(piece.line_start(at), at - _QUOTED)
        if found.end() in ends or _QUOTED_CODE.match(text, start, at):
            continue
        if _CONTINUED_TEXT.search(text, max(start - _QUOTED, 0), at):
            continue
        ends.add(found.end())
        yield Occurrence(
            piece.line_number(at),
            to_line_end(text, start, at + len(found[0].rstrip())),
            {key: part.replace("\n", "") for key, part in found.groupdict().items() if part},
            text[max(0, at - OVERLAP) : at],
            text[at : found.end() + _AFTER],
        )
        if len(ends) == _MOST:
            return


def to_line_end(text: str, start: int, end: int) -> str:
    return logs.one_line(text[start:end] + text[end : end + _QUOTED].partition("\n")[0])


def has_other_cause(symptom: Symptom, seen: Occurrence) -> bool:
    """By all but the release, which only the whole log or the user can give."""
    excluded, required = (_conditions(each, seen) for each in (symptom.excludes, symptom.requires))
    return any(holds for holds, _ in excluded) or any(holds is False for holds, _ in required)


def what_settles(symptom: Symptom, seen: Occurrence) -> str | None:
    """What would make it certain. None if it is."""
    required = symptom.requires
    unknown = [phrase for holds, phrase in _conditions(required, seen) if holds is None]
    if required and (unknown or required.model_fields_set == {"check"}):
        return required.check or f"It is this if {' and '.join(unknown)}."
    return None


def suits(symptom: Symptom, release: Version) -> bool:
    excluded, required = (each and each.release for each in (symptom.excludes, symptom.requires))
    if excluded and release.base_version in SpecifierSet(excluded):
        return False
    return not required or release.base_version in SpecifierSet(required)


def _conditions(context: Context | None, seen: Occurrence) -> Iterator[tuple[bool | None, str]]:
    """Whether each holds, or None where the log does not tell, and what it says."""
    if not context:
        return
    if context.frames:
        holds = finder_for(context.frames).is_in(seen.traceback) or (False if seen.frames else None)
        yield holds, f"the whole traceback has a frame that matches {context.frames}"
    if context.text:
        holds = finder_for(context.text).is_in(seen.around) or None
        yield holds, f"the lines around it match {context.text}"
    if context.platform:
        system = seen.system
        names = " or ".join(SYSTEMS[each] for each in context.platform)
        yield system in context.platform if system else None, f"it ran on {names}"
    if least := context.path_length:
        yield _is_long(seen, least), f"the absolute path has {least} characters or more"


def _is_long(seen: Occurrence, least: int) -> bool | None:
    """The path is what follows the message's first colon. A relative one may be longer in full."""
    if not (found := _PATH.search(seen.after.replace("\n", ""))):
        return None
    if len(found[1]) >= least:
        return True
    return None if found[1] and not _ABSOLUTE.match(found[1]) else False
