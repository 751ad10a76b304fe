"""From a request to a plan, and the locks beside a matrix, with a made-up index."""

import json

import pytest

from harness import api
from harness.engine.planning.request import check
from harness.engine.planning.snapshot import Files, take_snapshot
from harness.errors import Fault, UsageError

MATRIX = """
matrix:
  - {tensorflow: 2.30.0, scenarios: s/a}
  - {tensorflow: 2.31, scenarios: s/a}
"""


def planned(*targets, **fields):
    return [each.environment for each in api.plan(api.Request(*targets, **fields)).environments]


def lock(world, flags=""):
    return world.harness(f"lock --scenarios team {flags}", json_too=False)


@pytest.fixture
def team(world):
    world.write("matrix.yaml", MATRIX)
    return world.scenario(a={"with": "six==1.0"}, b={})


def test_a_dry_run_says_what_each_environment_lacks(world):
    world.harness("run train.py --tf 2.30.0")
    done = world.harness("run train.py --tf 2.30.0,2.31.0 --device cpu,gpu --cuda none --dry-run")
    assert [line.partition("cell  ")[2] for line in done.out.splitlines()[1:4]] == [
        *("fake, to install", "skip: no GPU", "fake, to lock and install")
    ]
    assert done.out.endswith("2 of 4 cells would run.\n")


def test_a_case_that_no_entry_lists_runs_on_the_first_unless_every_entry_is_asked_for(team):
    assert len(planned("s/b", scenarios="team")) == 1
    assert len(planned("s/b", scenarios="team", every_entry=True)) == 2


def test_the_requirements_choose_the_release_unless_one_is_named(world):
    world.write("needs.txt", "tensorflow==2.33.0\n--pre\n")
    done = world.harness("run train.py -r needs.txt")
    assert (done.only["tensorflow"], "Left out the option --pre" in done.err) == ("2.33.0", True)
    assert "is replaced" in world.harness("run train.py -r needs.txt --tf 2.30.0").out


def test_a_lock_is_taken_by_its_digest_or_its_file(world):
    first = world.harness("run train.py --tf 2.30.0 --with six==1.0").json
    ((digest, text),) = first["locks"].items()
    for reference in (digest[:19], world.write("it.json", text)):
        assert list(world.harness(f"run train.py --lock {reference}").json["locks"]) == [digest]
    assert "is for 2.30.0" in world.harness("run train.py --lock it.json --tf 2.31.0").err


def test_data_appears_where_the_project_has_it(world, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("rows")
    (world.folder / "linked").symlink_to(elsewhere)
    (cell,) = api.plan(api.Request("train.py", tf="2.30.0")).cells
    options = check(api.Request("train.py", data="linked")).options
    assert (
        cell.job(
            take_snapshot(Files(world.folder), tmp_path_factory.mktemp("copy")), options
        ).data_link
        == "linked"
    )


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"tf": 2.30}, "--tf: 2.3 is a number"),
        ({"axes": {"platfrom": "x"}}, "Did you mean 'platform'"),
        ({"axes": {"env": "A"}}, "--variable: give each variable a value"),
        ({"backend": "dokcer"}, "Did you mean 'docker'"),
        ({"repeat": 0}, "--repeat: give a number"),
        ({"timeout": 0}, "above 0"),
        ({"memory": "lots"}, "--memory"),
        ({"data": "absent"}, "--data: there is no folder"),
        ({"inputs": "."}, "holds no artifacts"),
        ({"test": "a"}, "--test is for a project"),
        ({"shard": "3/2"}, "not a shard"),
        ({"shard": "1/2"}, "cannot be split 2 ways"),
        ({"lock": "absent"}, "neither a file nor the digest"),
        ({"environment": "2.31.0"}, "There is no environment"),
        ({"project": ".", "targets": ()}, "needs a command"),
        ({"project": ".", "targets": "echo 'a"}, "No closing quotation"),
    ],
    ids=str,
)
def test_a_wrong_request_is_refused_by_the_name_of_its_flag(world, fields, message):
    with pytest.raises(UsageError, match=message):
        planned(**{"targets": "train.py", "tf": "2.30.0"} | fields)


def test_exact_releases_are_locked_with_what_their_cases_add(world, team):
    assert lock(world, "--check").code == 1
    assert lock(world).code == lock(world, "--check").code == 0
    assert sorted(file.stem for file in world.folder.glob("locks/*")) == [
        "2.30.0-linux-x86_64",
        "2.30.0-linux-x86_64-with-six-1.0",
    ]
    assert ": locked" not in lock(world, "--keep").out
    assert "has no lock for 2.31.0-linux-x86_64-with-six-1.0." in world.harness(f"run {team}").err


def test_a_stale_lock_and_an_unused_one_are_named(world, team):
    lock(world)
    file = world.folder / "locks/2.30.0-linux-x86_64.json"
    world.write("locks/2.39.0-linux-x86_64.json", json.loads(file.read_text()))
    file.write_text(file.read_text().replace('"release"', '"latest"'))
    done = lock(world, "--check")
    assert (done.code, "is stale" in done.out, "is not used by" in done.out) == (1, True, True)


def test_what_cannot_be_locked_is_skipped_or_an_error(world, team, monkeypatch):
    done = lock(world, "--platform macos-arm64")
    assert (done.code, "skipped: 2.30.0 has no wheel" in done.out) == (0, True)

    def fails(*_):
        raise Fault("no solution")

    monkeypatch.setattr("harness.engine.environments.resolve.resolve", fails)
    done = lock(world)
    assert (done.code, "error: no solution" in done.out) == (3, True)
