"""The manual's workflow for GitHub Actions."""

import yaml

from tests.driver import ROOT
from tests.unit.fakes import suite

PAGE = (ROOT / "docs" / "gate.md").read_text("utf-8")
RECIPE = PAGE.partition("```yaml\n")[2].partition("```")[0]


def test_it_needs_nothing_that_a_fork_does_not_get():
    assert "pull_request" in RECIPE and "vars." not in RECIPE and "secrets." not in RECIPE


def test_it_fails_a_change_that_pins_a_release_on_which_a_test_fails(world, monkeypatch):
    summary = world.write("summary", "")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    step = yaml.safe_load(RECIPE)["jobs"]["gate"]["steps"][-2]["run"]
    line = step.removeprefix("tf-harness ").replace('"$GITHUB_STEP_SUMMARY"', "summary")
    world.site.behaviour = lambda run: suite(
        **{"a.py::t": "passed" if run.tensorflow == "2.30.0" else "failed"}
    )
    world.write("requirements.txt", "tensorflow==2.30.0\n")
    world.harness("run --project . --write-baseline baseline.json -- pytest")
    assert world.harness(line, json_too=False).code == 0
    world.write("requirements.txt", "tensorflow==2.31.0\n")
    assert world.harness(line, json_too=False).code == 1
    assert "1 regression." in summary.read_text()
