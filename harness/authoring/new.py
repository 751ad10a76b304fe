"""Write the first files of a scenario."""

import json
import os
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from string import Template

from harness import interrupts
from harness.authoring.accept import revisions
from harness.authoring.symptoms import symptoms_seen
from harness.config.catalogue import folded, load_scenario
from harness.config.matrix import Entry
from harness.config.scenario import Symptom
from harness.config.schemas import schema_text
from harness.errors import UsageError
from harness.files import read_text, write_text
from harness.results.records import Result
from harness.running.runner import Runner

CASE = "reproduce"
_SCHEMA = "scenario.schema.json"


@dataclass(frozen=True)
class Draft:
    folder: Path
    title: str | None = None
    report: str | None = None
    timeout: float | None = None

    @property
    def file(self) -> Path:
        return self.folder / "scenario.yaml"

    def check_is_new(self) -> None:
        catalogue = self.folder.parent
        if catalogue.exists() and not catalogue.is_dir():
            raise UsageError(f"{catalogue} is not a folder.")
        for other in catalogue.iterdir() if catalogue.is_dir() else ():
            if folded(other.name) == folded(self.folder.name):
                raise UsageError(f"{other} is already there. Choose another name.")

    def write_script(self, text: str) -> None:
        write_text(self.folder / f"{CASE}.py", text)

    def write(self, symptoms: Sequence[Symptom]) -> None:
        named = [f"\n  {name}:{_fields(symptom)}" for name, symptom in _named(symptoms)]
        text = Template(_template("scenario.yaml.in")).substitute(
            schema=self._schema(),
            title=_quoted(self.title or self.folder.name.replace("-", " ").capitalize()),
            report=f"report: {_quoted(self.report)}" if self.report else "# report: its address",
            symptoms="".join(named) or " {}",
            case=CASE,
            timeout=f"\n    timeout: {self.timeout:g}" if self.timeout else "",
        )
        write_text(self.file, text)

    def next_commands(self) -> list[str]:
        target = [self.folder.name, "--scenarios", str(self.folder.parent)]
        return [
            shlex.join(["tf-harness", "run", *target, "--profile", "all-releases"]),
            shlex.join(["tf-harness", "accept", *target]),
        ]

    def _schema(self) -> str:
        """A checkout has one in schemas/. Any other catalogue gets its own."""
        catalogue = self.folder.resolve().parent
        file = catalogue.parent / "schemas" / _SCHEMA
        if not file.is_file():
            file = catalogue / _SCHEMA
            write_text(file, schema_text("scenario"))
        return Path(os.path.relpath(file, self.folder.resolve())).as_posix()


def script_text(script: Path | None) -> str:
    return read_text(script) if script else _template("reproduce.py.in")


def _named(symptoms: Iterable[Symptom]) -> list[tuple[str, Symptom]]:
    kinds: list[str] = []
    named = []
    for symptom in symptoms:
        kinds.append(kind := str(next(iter(symptom.causes), "log")))
        named.append((kind if kinds.count(kind) == 1 else f"{kind}-{kinds.count(kind)}", symptom))
    return named


def _fields(symptom: Symptom) -> str:
    values = symptom.model_dump(exclude_defaults=True)
    return "".join(
        f"\n    {key}: {_quoted(value) if isinstance(value, str) else json.dumps(value)}"
        for key, value in values.items()
    )


def _quoted(text: str) -> str:
    """Single quotes leave a pattern's backslashes as they are."""
    if text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    return json.dumps(text)


def _template(name: str) -> str:
    return resources.files(__package__).joinpath("templates", name).read_text("utf-8")


def measure(draft: Draft, entries: Sequence[Entry], runner: Runner) -> Sequence[Result]:
    """Symptoms that are worded from one run are checked by a second, which is the one kept."""
    slots = runner.slots([entry.model_copy(update={"scenarios": ()}) for entry in entries])

    def run() -> Sequence[Result]:
        finished = runner.run(runner.cells(slots, [load_scenario(draft.file)]))
        interrupts.check()
        return runner.store.report(finished, logs=True).results

    results = run()
    if not load_scenario(draft.file).symptoms and (seen := symptoms_seen(results)):
        draft.write(seen)
        results = run()
    for revision in revisions(results, [load_scenario(draft.file)]):
        write_text(revision.file, revision.after)
    return results
