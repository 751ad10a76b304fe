"""What stands around every command, so that none can lose a user's file or its own answer."""

import contextvars
import functools
import io
import sys
from collections.abc import Callable, Iterator, Mapping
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


def with_outputs_checked(called: str, command: Callable[..., None]) -> Callable[..., None]:
    """Before it starts. Any other flag or argument that names a file names an input."""

    @functools.wraps(command)
    def checked(**values: Any) -> None:
        outputs = {
            "--" + name.replace("_", "-"): (values[name], form)
            for name, form in _OUTPUTS.items()
            if values.get(name)
        }
        WRITER.set(f"tf-harness {called}")
        check_outputs(outputs, _inputs(values))
        if values.get("json"):
            check_is_no_input(values["json"], WRITER.get(), _inputs({**values, "baseline": None}))
        command(**values)

    return checked


def _inputs(values: Mapping[str, Any]) -> Iterator[str]:
    """A baseline is no longer one where it is named to be refreshed."""
    is_refreshed = Path(values.get("baseline") or "") == values.get("write_baseline")
    for name, value in values.items():
        if name not in _OUTPUTS and not (name == "baseline" and is_refreshed):
            listed = value if isinstance(value, list | tuple) else [value]
            yield from (str(each) for each in listed if isinstance(each, str | Path))


class _Pipe(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def make_streams_safe() -> None:
    """They take any text, and a reader that leaves, like `head`, changes no file or exit code."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if not isinstance(stream, io.TextIOWrapper):
            continue
        if not stream.isatty():
            pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
            setattr(
                sys, name, stream := io.TextIOWrapper(pipe, stream.encoding, line_buffering=True)
            )
        stream.reconfigure(errors="backslashreplace")
