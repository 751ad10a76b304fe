"""`prepare`, on a site that installs nothing."""

import pytest

from harness.errors import Fault, Unavailable

MATRIX = """
matrix:
  - {tensorflow: [2.30.0, 2.31.0], device: [cpu, gpu], cuda: none}
profiles:
  old: {tensorflow: 2.32.0}
"""


@pytest.fixture
def team(world):
    world.write("matrix.yaml", MATRIX)
    return world.scenario(a={}, b={})


def test_each_environment_that_would_run_is_installed_and_no_case_runs(world):
    skipped = {"with": "keras==1.0", "expect": [{"outcome": "skip", "reason": "no"}]}
    team = world.scenario(a={}, b={"with": "six==1.0"}, c=skipped)
    done = world.harness(f"prepare {team} --tf 2.30.0")
    rows = [(each["environment"][20:], bool(each["lock"])) for each in done.json["environments"]]
    assert rows == [("", True), ("with-six-1.0", True), ("with-keras-1.0", False)]
    assert (done.code, len(world.site.installed), world.site.batches) == (0, 2, [])
    assert "2 environments ready: 2 of 3 cells can now run with no network." in done.out
    assert world.site.released == [], "one that is let go may be removed to make room for the next"
    assert world.harness("list runs").json["runs"] == []


@pytest.mark.parametrize(
    ("flags", "installed"),
    [
        ("", ["2.30.0", "2.31.0"]),
        ("--profile old", ["2.32.0"]),
        ("--environment 2.31.0", ["2.31.0"]),
        ("--shard 1/2", ["2.30.0"]),
        ("--dry-run", []),
    ],
)
def test_it_takes_the_same_choices_as_a_run(world, team, flags, installed):
    assert world.harness(f"prepare {team} {flags}").code == 0
    assert sorted(world.site.installed) == installed


@pytest.mark.parametrize(
    ("step", "obstacle", "code"),
    [
        ("install", Fault("why"), 3),
        ("prepare", OSError("why"), 3),
        ("install", Unavailable("why"), 0),
    ],
)
def test_one_that_cannot_be_prepared_is_named_and_the_rest_are_prepared(
    world, team, step, obstacle, code
):
    world.site.obstacles[step, "2.30.0"] = obstacle
    done = world.harness(f"prepare {team} --markdown out.md")
    assert (done.code, world.site.installed) == (code, ["2.31.0"])
    assert done.json["environments"][0]["reason"] == "why"
    assert ("1 environment could not be prepared" in done.out) == bool(code)
    assert ": why |" in (world.folder / "out.md").read_text()


@pytest.mark.parametrize("flags", ["--no-skips", "--device gpu"])
def test_nothing_prepared_is_no_success(world, team, flags):
    assert world.harness(f"prepare {team} {flags}").code == 3


def test_a_cluster_cannot_be_prepared_from_its_client(world, team):
    done = world.harness(f"prepare {team} --scheduler tcp://127.0.0.1:1")
    assert (done.code, "Prepare on each" in done.err) == (2, True)
