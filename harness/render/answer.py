"""The base of what a tool returns."""

import abc

from harness.engine.results.record import Record
from harness.errors import Exit
from harness.render.document import Document


class Answer(Record):
    """Its fields are its JSON."""

    @property
    @abc.abstractmethod
    def exit_code(self) -> Exit: ...

    @abc.abstractmethod
    def document(self) -> Document:
        """What it says to people."""
