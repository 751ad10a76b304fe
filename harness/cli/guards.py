"""Check a command's output files before it starts, so that it writes over none of a user's."""

import contextvars
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from harness.engine.results.outputs import (
    BASELINE,
    HTML,
    JSON,
    JUNIT,
    MARKDOWN,
    check_is_no_input,
    check_outputs,
)

WRITER = contextvars.ContextVar("writer", default="tf-harness")
"""The command that is running, as the mark in its JSON names it."""

_OUTPUTS = {
    "json": JSON,
    "junit": JUNIT,
    "html": HTML,
    "markdown": MARKDOWN,
    "write_baseline": BASELINE,
}


def checked_outputs(command: str, values: Mapping[str, Any]) -> list[Path]:
    """The files that its flags ask it to write. Any other that they name is an input."""
    outputs = {
        "--" + name.replace("_", "-"): (values[name], form)
        for name, form in _OUTPUTS.items()
        if values.get(name)
    }
    WRITER.set(f"tf-harness {command}")
    check_outputs(outputs, _inputs(values))
    if values.get("json"):
        check_is_no_input(values["json"], WRITER.get(), _inputs({**values, "baseline": None}))
    return [path for path, _ in outputs.values()]


def _inputs(values: Mapping[str, Any]) -> Iterator[str]:
    """A baseline is no longer one where it is named to be refreshed."""
    is_refreshed = Path(values.get("baseline") or "") == values.get("write_baseline")
    for name, value in values.items():
        if name not in _OUTPUTS and not (name == "baseline" and is_refreshed):
            listed = value if isinstance(value, list | tuple) else [value]
            yield from (str(each) for each in listed if isinstance(each, str | Path))
