"""What a run tells whoever is watching it."""

from typing import Protocol

from harness.results.records import Result


class Observer(Protocol):
    """Any thread may call these."""

    def note(self, text: str) -> None: ...

    def planned(self, cells: int) -> None: ...

    def working(self, environment: str, activity: str | None) -> None:
        """None means that the environment is done with."""

    def finished(self, result: Result) -> None: ...
