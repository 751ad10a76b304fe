import pytest

from tests.unit.fakes import suite


class Team:
    """A project on 2.30.0 whose tests are functions of what a job was started with."""

    def __init__(self, world):
        self.world = world
        self.tests = {"t.py::a": lambda started: "passed"}
        world.write("requirements.txt", "tensorflow==2.30.0\n")
        world.site.behaviour = self._run

    def _run(self, started):
        wanted = started.only

        def is_wanted(test):
            return not wanted or any(test.startswith(w) or w.startswith(test) for w in wanted)

        outcomes = {test: act(started) for test, act in self.tests.items() if is_wanted(test)}
        return suite(**{test: outcome for test, outcome in outcomes.items() if outcome})

    def breaks(self, test, first, how="failed", until=99, unless=lambda started: False):
        def act(started):
            is_broken = first <= minor(started) < until and not unless(started)
            return how if is_broken else "passed"

        self.tests[test] = act

    def has(self, name, version, first=30, until=40):
        for each in range(first, until):
            self.world.dependencies.setdefault(f"2.{each}.0", {})[name] = version

    def upgrade(self, flags=""):
        return self.world.harness(f"upgrade {flags}")

    def whole_runs(self):
        return [each.tensorflow for each in self.world.site.started if not each.only]


def minor(started):
    return int(started.tensorflow.split(".")[1])


@pytest.fixture
def team(world):
    return Team(world)
