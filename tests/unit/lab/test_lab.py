"""When the Lab runs a cell again, and what it keeps of that."""

import json

import pytest

from harness import api
from harness.errors import Fault
from harness.lab.lab import open_lab
from tests.unit.fakes import passes, raises, uses

DIFF = "diff 2.30.0 2.39.0 train.py"


def loss(world, value):
    world.site.behaviour = lambda on: passes(metrics=json.dumps({"loss": value(on)}))


def runs(world):
    return [each.tensorflow for each in world.site.started]


def test_sides_that_agree_run_once_and_not_at_all_if_they_are_stored(world):
    loss(world, lambda on: 1)
    assert world.harness(DIFF).json["compared"]["numbers"] == 1
    assert world.harness(DIFF).code == 0
    assert sorted(runs(world)) == ["2.30.0", "2.39.0"]


def test_only_the_cells_that_differ_are_repeated_and_in_their_own_run(world):
    world.write("other.py", "")
    loss(world, lambda on: 2 if (on.script, on.tensorflow) == ("train.py", "2.39.0") else 1)
    assert world.harness(f"{DIFF} other.py").code == 1
    assert [(each.scenario, each.attempts) for each in api.report().results] == [
        ("train", 3),
        ("other", 1),
    ]
    assert world.harness("diff last~1 last").code == world.harness(DIFF).code == 1
    assert len(runs(world)) == 8


def test_the_gate_repeats_in_one_stored_run_and_passes_what_varies(world):
    world.site.behaviour = lambda on: passes(f"loss {1 + on.earlier}.5\n")
    first = world.harness("run train.py --tf 2.30.0").json["run"]["id"]
    done = world.harness("run train.py --tf 2.30.0 --baseline last")
    assert (done.code, done.json["baseline"]["compared"]["varying"]) == (0, 1)
    assert (api.report("last~1").run.id, done.only["attempts"]) == (first, 3)


def test_a_repeat_that_fails_is_seen(world):
    world.site.behaviour = lambda on: (
        raises() if on.earlier and on.tensorflow > "2.35" else passes(f"{on.tensorflow[2:4]}\n")
    )
    (change,) = world.harness(DIFF).json["changes"]
    assert (change["kind"], change["after"]["flaky"]) == ("regressed", True)


def test_a_repeat_that_cannot_start_leaves_the_stored_result_as_it_was(world):
    with open_lab(api.Request("train.py")) as lab:
        lab.observe(columns := lab.columns("2.30.0"))
        world.site.obstacles["install", "2.30.0"] = Fault("the disk is gone")
        (row,) = lab.observe(columns, repeat=3)[0].rows.values()
    assert (row.outcome, row.attempts, api.report().exit_code()) == ("pass", 1, 0)


def test_a_boundary_that_could_not_be_run_again_is_no_answer(world):
    def run(on):
        if on.earlier:
            raise Fault("the engine has died")
        return raises() if on.tensorflow > "2.30.0" else passes()

    world.site.behaviour = run
    done = world.harness("bisect train.py --from 2.30.0 --to 2.31.0")
    assert (done.code, done.json["boundaries"]) == (3, [])


@pytest.mark.parametrize("baseline", ["last", "baseline.json"])
def test_what_a_baseline_measured_is_measured_without_the_flags(world, baseline):
    world.site.behaviour = lambda on: uses(log=f"err {5 if on.tensorflow > '2.35' else 9}\n")
    flags = ["--measure", "time", "--metric", r"err:higher=err (\d+)"]
    for release, code in (("2.31.0", 0), ("2.39.0", 1)):
        world.harness("run train.py --tf 2.30.0 --write-baseline baseline.json", *flags)
        done = world.harness(f"run train.py --tf {release} --baseline {baseline}")
        assert (done.code, done.only["measurement"]["judged"]) == (code, ["time", "err"]), done
