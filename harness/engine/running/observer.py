"""What a run tells whoever is watching it."""

from harness.engine.results.records import Result


class Observer:
    """This one ignores it all. Any thread may call these."""

    def note(self, text: str) -> None:
        """Something that a person should know, such as a fallback to the local backend."""

    def planned(self, cells: int) -> None:
        """That many more cells are about to run."""

    def working(self, environment: str, activity: str | None) -> None:
        """None means that the environment is done with."""

    def testing(self, environment: str, number: int, total: int, test: str) -> None:
        """A suite has got to this test. Quick ones are passed over, and a cluster tells none."""

    def finished(self, result: Result) -> None:
        """It has been stored."""

    def answered(self, text: str) -> None:
        """The heart of an answer, while the rest of it is still being sought."""
        self.note(text)
