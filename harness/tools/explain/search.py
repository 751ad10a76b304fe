"""Go through a log once, and note the symptoms, the releases and the last error that it shows."""

import functools
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from harness.engine.config import yaml_file
from harness.engine.config.catalogue import Scenario, load_scenario, scenario_files
from harness.engine.config.scenario import Symptom
from harness.engine.judging.output import PATTERN_SECONDS
from harness.engine.results.records import Result
from harness.errors import Fault
from harness.files import read_text
from harness.outcomes import Level, Outcome
from harness.tools.explain.finding import Reader
from harness.tools.explain.log_text import Piece, pieces
from harness.tools.explain.mentions import Mentions
from harness.tools.explain.names import errors
from harness.tools.explain.needs import install_errors, load_errors
from harness.tools.explain.occurrence import Occurrence, occurrences, to_line_end, weigh
from harness.tools.explain.patterns import Finder, Squeezed, finder_for

READERS = (*errors.READERS, *install_errors.READERS, *load_errors.READERS)
"""Every kind of message that is answered from measurements, and not by a scenario."""

_MOST_CLUES = 200
_ERROR = re.compile(r"[*`]{0,3}[\w.]*(?:Error|Exception): ")
_CRASHES = ("Segmentation fault", "Bus error", "(core dumped)")


@dataclass(frozen=True)
class KnownSymptom:
    load: Callable[[], Scenario]
    symptom: str
    finder: Finder

    @property
    def scenario(self) -> Scenario:
        return self.load()

    @property
    def declared(self) -> Symptom:
        return self.scenario.symptoms[self.symptom]

    @property
    def is_fatal(self) -> bool:
        return bool(self.declared.causes)

    @property
    def is_mere_information(self) -> bool:
        """By the scenario's word, since wrapping can part a message from its level."""
        levels = {
            expected.level
            for case in self.scenario.cases.values()
            for expected in case.expect
            if expected.symptom == self.symptom
        }
        return self.scenario.harmless or levels == {Level.INFO}


def symptoms_in(folder: Path | None) -> list[KnownSymptom]:
    """To check every scenario would double the time, so one is loaded once a log may show it."""
    found = []
    for file in scenario_files(folder):
        load = functools.cache(functools.partial(load_scenario, file))
        patterns = _unchecked_patterns(file) or {
            name: symptom.pattern for name, symptom in load().symptoms.items()
        }
        # A symptom without a pattern, such as a silent hang, leaves nothing in a log to find.
        found += [
            KnownSymptom(load, name, finder_for(each)) for name, each in patterns.items() if each
        ]
    return found


def _unchecked_patterns(file: Path) -> dict[str, str | None]:
    """None are given unless every symptom is plainly written."""
    tree = yaml_file.parse(file, read_text(file)).plain()
    symptoms = tree.get("symptoms") if isinstance(tree, dict) else None
    patterns: dict[str, str | None] = {}
    for name, symptom in symptoms.items() if isinstance(symptoms, dict) else ():
        match symptom:
            case {"exception": str(pattern)} | {"log": str(pattern)}:
                patterns[name] = pattern
            case _:
                return {}
    return patterns


@dataclass(frozen=True)
class Hit:
    sought: KnownSymptom
    line: int
    text: str
    settle: str | None = None
    """What would make it certain. None if it is."""


@dataclass(frozen=True)
class Scan:
    hits: list[Hit]
    """One for each scenario, the most specific first."""
    clues: list[tuple[Reader, Occurrence]]
    releases: list[Version]
    last_error: str | None
    is_empty: bool


def search(
    chunks: Iterable[str], symptoms: list[KnownSymptom], readers: Sequence[Reader] = ()
) -> Scan:
    hits: dict[int, Hit] = {}
    clues: dict[object, tuple[Reader, Occurrence]] = {}
    mentions = Mentions()
    error, is_empty = None, True
    for piece in pieces(chunks):
        squeezed_text = Squeezed(piece.text)
        for position, sought in enumerate(symptoms):
            earlier = hits.get(position)
            if (not earlier or earlier.settle) and (hit := _best_hit(sought, piece, squeezed_text)):
                hits[position] = earlier if earlier and hit.settle else hit
        for reader in readers if len(clues) < _MOST_CLUES else ():
            for seen in occurrences(finder_for(reader.pattern), piece, squeezed_text):
                clues.setdefault((reader, *seen.parts.values()), (reader, seen))
        mentions.read(piece.text)
        error = _last_error(piece) or error
        is_empty = is_empty and not squeezed_text.data
    best: dict[str, Hit] = {}
    for hit in sorted(hits.values(), key=_specificity, reverse=True):
        best.setdefault(hit.sought.scenario.name, hit)
    return Scan(list(best.values()), list(clues.values()), mentions.releases, error, is_empty)


def text_of(result: Result) -> str:
    """A long log is kept without its middle, which the warnings may come from."""
    texts = [*(attempt.log for attempt in result.logs), *result.warnings, result.message or ""]
    return "\n".join(texts)


def hits_in(result: Result, symptoms: list[KnownSymptom]) -> list[Hit]:
    """An error in the log of a script that ran to its end was caught, and is not its trouble."""
    hits = search([text_of(result)], symptoms).hits
    told = [hit for hit in hits if result.outcome is Outcome.FAIL or not hit.sought.is_fatal]
    return [hit for hit in told if not hit.sought.scenario.harmless]


def _specificity(hit: Hit) -> tuple[bool, bool, bool, int]:
    sought = hit.sought
    return sought.is_fatal, not hit.settle, not sought.is_mere_information, sought.finder.fixed_text


def _best_hit(sought: KnownSymptom, piece: Piece, squeezed_text: Squeezed) -> Hit | None:
    """The first that is certain, or else the first that is possible."""
    if not sought.finder.may_match(squeezed_text):
        return None
    symptom, possible = sought.declared, None
    try:
        for seen in occurrences(sought.finder, piece, squeezed_text):
            weight = weigh(symptom, seen)
            hit = Hit(sought, seen.line, seen.text, weight.settle)
            if not (weight.is_another or weight.settle):
                return hit
            possible = possible or (None if weight.is_another else hit)
    except TimeoutError:
        raise Fault(
            f"The pattern of '{sought.symptom}' in {sought.scenario.name} took more than the "
            f"limit of {PATTERN_SECONDS:g} s on this log. Make it simpler."
        ) from None
    return possible


def _last_error(piece: Piece) -> str | None:
    position = max(piece.text.rfind("Error: "), piece.text.rfind("Exception: "))
    if (crash := max(map(piece.text.rfind, _CRASHES))) > position:
        return to_line_end(piece.text, piece.line_start(crash), crash)
    start = piece.line_start(max(position, 0))
    if position < 0 or not _ERROR.match(piece.text, start):
        return None
    return to_line_end(piece.text, start, position)
