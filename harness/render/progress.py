"""Show a run as it goes: a live display on a terminal, and plain lines anywhere else."""

import contextlib
import threading
import time
from collections.abc import Iterator
from typing import Self

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from harness import logs
from harness.engine.results.records import Result
from harness.engine.running.observer import Observer

_SECONDS_BETWEEN_LINES = 10


class Progress(Observer):
    def __init__(
        self, console: Console, *, quiet: bool = False, out: Console | None = None
    ) -> None:
        """A quiet one writes no line for each environment, since a search has its own."""
        self._out = out or console
        self._quiet = quiet
        self._console = console
        self._mutex = threading.Lock()
        self._activities: dict[str, str] = {}
        self._started: dict[str, float] = {}
        self._tests: dict[str, str] = {}
        self._last_told: dict[str, float] = {}
        self._total = self._done = self._surprises = 0
        self._began = time.monotonic()

    @contextlib.contextmanager
    def shown(self) -> Iterator[Self]:
        if not self._console.is_interactive:
            yield self
            return
        with Live(
            console=self._console, get_renderable=self._draw, transient=True, refresh_per_second=4
        ):
            yield self

    def note(self, text: str) -> None:
        self._console.print(Text(logs.printable(text), "cyan"))

    def answered(self, text: str) -> None:
        self._out.print(Text(f"{text}\n", "bold"))

    def planned(self, cells: int) -> None:
        self._total += cells

    def working(self, environment: str, activity: str | None) -> None:
        with self._mutex:
            if activity:
                is_new = environment not in self._activities
                self._activities[environment] = activity
                if is_new:
                    self._started[environment] = self._last_told[environment] = time.monotonic()
                    self._tests.pop(environment, None)
                    self._log(f"{environment}: started")
            elif self._activities.pop(environment, None):
                seconds = time.monotonic() - self._started[environment]
                self._log(f"{environment}: done in {seconds:.0f} s")

    def testing(self, environment: str, number: int, total: int, test: str) -> None:
        """A search shows these too, since a suite may be silent for an hour."""
        self._tests[environment] = line = f"test {number} of {total}, {logs.one_line(test, 200)}"
        is_due = time.monotonic() - self._last_told.get(environment, 0) > _SECONDS_BETWEEN_LINES
        if is_due and not self._console.is_interactive:
            self._last_told[environment] = time.monotonic()
            self._console.print(f"  {environment}: {line}")

    def finished(self, result: Result) -> None:
        self._done += result.test is None  # A suite's tests are not known when it is planned.
        self._surprises += result.surprise

    def _log(self, text: str) -> None:
        if not (self._console.is_interactive or self._quiet):
            self._console.print(f"[{self._done}/{self._total}] {text}" if self._total else text)

    def _draw(self) -> Group:
        with self._mutex:
            lines = [
                Text(f"  {activity:<11}{name}  {self._tests.get(name, '')}", no_wrap=True)
                for name, activity in self._activities.items()
            ]
        minutes, seconds = divmod(int(time.monotonic() - self._began), 60)
        surprises = f", {self._surprises} surprising" if self._surprises else ""
        cells = f"{self._done}/{self._total} cells{surprises}  " if self._total else ""
        status = Text(f"{cells}{minutes}:{seconds:02}")
        bar = Table.grid(padding=(0, 1))
        bar.add_row(ProgressBar(self._total or None, self._done, width=24), status)
        return Group(bar, *lines)
