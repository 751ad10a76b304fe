"""What the probe said, step by step, and how its process ended."""

import contextlib
import re
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from harness import logs
from harness.engine.results.record import Record

_FINDING = re.compile(r"^build-probe: (.*)$", re.MULTILINE)


class Step(Record):
    step: str
    done: bool = False
    value: Any = None
    error: str | None = None
    message: str = ""

    @property
    def succeeded(self) -> bool:
        return self.done and self.error is None


@dataclass(frozen=True)
class Transcript:
    steps: dict[str, Step]
    ending: str
    """Why the process stopped, for a step that it left unfinished."""
    no_round_trip: str | None = None
    """Why the emulator was not provided."""

    def value(self, name: str) -> Any:
        return self.steps[name].value if name in self.steps else None

    def succeeded(self, name: str) -> bool:
        return name in self.steps and self.steps[name].succeeded

    def failure(self, name: str) -> str:
        step = self.steps.get(name)
        if step is None:
            return f"it was not reached: {self.ending}"
        return logs.one_line(f"{step.error}: {step.message}", 300) if step.done else self.ending


def parse_steps(output: str) -> dict[str, Step]:
    steps = {}
    for line in _FINDING.findall(output):
        with contextlib.suppress(ValidationError):  # A crash can cut a line short.
            step = Step.model_validate_json(line)
            steps[step.step] = step
    return steps


def last_words(output: str) -> str:
    """Why a process stopped, by what it printed. Python's own account of a crash comes first."""
    if re.search(r"^Timeout \(\d", output, re.MULTILINE):
        return "it hung"
    lines = _FINDING.sub("", output).strip().splitlines()
    crash = next((line for line in lines if line.startswith("Fatal Python error")), None)
    said = logs.one_line(crash or " ".join(lines[-3:]), 300)
    return "Python stopped" + (f" ({said})" if said else " without a word")
