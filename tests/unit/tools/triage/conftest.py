import pytest

from tests.unit.fakes import passes


@pytest.fixture
def triage(world):
    """Of a report's text, on releases of which those in `affected` end as `shown` says."""

    def run(text, flags="--no-search", *, shown=None, affected=None, otherwise=None):
        if shown:
            world.site.behaviour = lambda on: (
                shown
                if affected is None or int(on.tensorflow[2:4]) in affected
                else otherwise or passes()
            )
        world.write("report.md", text)
        return world.harness(f"triage report.md {flags}")

    return run
