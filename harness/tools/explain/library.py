"""The symptoms of a catalogue. A scenario is read whole only once a log may show one of its own."""

import functools
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from harness.engine.config import yaml_file
from harness.engine.config.catalogue import Scenario, load_scenario, scenario_files
from harness.engine.config.scenario import Symptom
from harness.errors import UsageError
from harness.files import MEGABYTE
from harness.outcomes import Level
from harness.tools.explain.patterns import Finder, finder_for

_SYMPTOMS = re.compile(r"(?m)^symptoms:.*\n(?:(?:[ #].*)?\n)*+(?=\w|\Z)")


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
    found = []
    for file in scenario_files(folder):
        load = functools.cache(functools.partial(load_scenario, file))
        patterns = _skimmed(file)
        found += _known(load, _patterns_of(load()) if patterns is None else patterns)
    return found


def symptoms_of(scenarios: Iterable[Scenario]) -> list[KnownSymptom]:
    return [
        symptom
        for scenario in scenarios
        for symptom in _known(functools.partial(_itself, scenario), _patterns_of(scenario))
    ]


def _itself(scenario: Scenario) -> Scenario:
    return scenario


def _known(load: Callable[[], Scenario], patterns: dict[str, str | None]) -> list[KnownSymptom]:
    """A symptom without a pattern, such as a silent hang, leaves nothing in a log to find."""
    return [KnownSymptom(load, name, finder_for(each)) for name, each in patterns.items() if each]


def _patterns_of(scenario: Scenario) -> dict[str, str | None]:
    return {name: symptom.pattern for name, symptom in scenario.symptoms.items()}


def _skimmed(file: Path) -> dict[str, str | None] | None:
    """The patterns of a file that is written in the usual way, and None for any other."""
    try:
        text = file.read_text("utf-8") if file.stat().st_size < MEGABYTE else ""
        block = _SYMPTOMS.search(text + "\n")
        tree = yaml_file.parse(file, block[0]).plain() if block else None
    except (OSError, UnicodeError, UsageError):
        return None
    symptoms = tree.get("symptoms") if isinstance(tree, dict) else None
    if not isinstance(symptoms, dict) or not all(map(_is_usual, symptoms.values())):
        return None
    return {name: each.get("exception") or each.get("log") for name, each in symptoms.items()}


def _is_usual(symptom: object) -> bool:
    if not isinstance(symptom, dict) or not symptom.keys() <= Symptom.model_fields.keys():
        return False
    return all(isinstance(symptom.get(key, ""), str) for key in ("exception", "log"))
