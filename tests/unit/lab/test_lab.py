"""When the Lab runs a cell again, and what it keeps of that."""

import json
import subprocess
import sys

import pytest

from harness import api, interrupts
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


def test_a_result_that_was_repeated_beside_data_can_still_be_reused(world):
    world.write("data/rows.txt", "1")
    loss(world, lambda on: 2 if on.tensorflow == "2.39.0" else 1)
    assert [world.harness(f"{DIFF} --data data").code for _ in range(2)] == [1, 1]
    assert len(runs(world)) == 6


@pytest.mark.parametrize("flags", ["--network", "--artifacts kept"])
@pytest.mark.parametrize("command", ["diff 2.30.0 2.31.0", "bisect --from 2.30.0 --to 2.31.0"])
def test_what_cannot_be_reused_still_runs_only_three_times(world, command, flags):
    loss(world, lambda on: 2 if on.tensorflow == "2.31.0" else 1)
    done = world.harness(f"{command} train.py {flags}")
    assert (done.code, len(runs(world))) == (int(command.startswith("diff")), 6), done


def test_each_cell_gets_no_more_attempts_than_its_own_numbers_need(world):
    def run(on):
        noise = f"seed {on.earlier * 7919 % 101}.5\n" if on.script == "other.py" else ""
        return passes(f"{noise}right {on.tensorflow[2:4]}\n")

    world.write("other.py", "")
    world.site.behaviour = run
    assert world.harness(f"{DIFF} other.py").code == 1
    assert [each.attempts for each in api.report().results] == [3, 6]


def test_an_interrupt_during_a_repeat_leaves_the_stored_run_whole(world, monkeypatch):
    loss(world, lambda on: 1)
    world.harness("run train.py --tf 2.30.0")
    loss(world, lambda on: 2)
    with monkeypatch.context() as patch:
        patch.setattr(interrupts, "requested", lambda: len(world.site.started) > 2)
        assert world.harness("run train.py --tf 2.30.0 --baseline last").code == 130
    assert [each.outcome for each in api.report().results] == ["pass"]


def test_a_measured_quantity_counts_as_a_number(world):
    world.site.behaviour = lambda on: uses(seconds=3 if on.tensorflow > "2.35" else 1)
    done = world.harness(f"{DIFF} --measure time,memory")
    assert (done.json["compared"]["numbers"], done.json["compared"]["moved"]) == (2, 1)
    assert "no number" not in done.out


def test_a_change_does_not_carry_the_recorded_numbers(world):
    world.site.behaviour = lambda on: passes(f"loss {on.tensorflow[2:4]}.5\n")
    (change,) = world.harness(DIFF).json["changes"]
    assert (change["before"]["recorded"], change["after"]["recorded"]) == (None, None)


def test_a_search_from_one_end_tells_other_numbers_apart(world):
    world.site.behaviour = lambda on: passes(f"loss {1 if on.tensorflow < '2.34' else 2}.5\n")
    (edge,) = world.harness("bisect train.py --from 2.30.0").json["boundaries"]
    said = edge["after"], edge["before_summary"], edge["after_summary"]
    assert said == ("2.34.0", "numbers A", "numbers B")


def test_a_shard_repeats_what_differs_and_still_adds_up(world):
    loss(world, lambda on: 1)
    world.harness("run train.py --tf 2.30,2.31 --write-baseline baseline.json")
    loss(world, lambda on: 2 if on.tensorflow == "2.31.0" else 1)
    for number in (1, 2):
        done = world.harness(
            f"run train.py --tf 2.30,2.31 --baseline baseline.json --shard {number}/2"
        )
        assert (done.code, done.only["attempts"]) == [(0, 1), (1, 3)][number - 1]
        world.write(f"out/{number}.json", done.json)
    assert world.harness("import out/1.json out/2.json --baseline baseline.json").code == 1


def test_stored_runs_are_compared_without_loading_the_engine():
    code = "import sys, harness.tools.diff.compare; sys.exit('harness.lab.lab' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(("later", "code"), [(1, 0), (2, 1)])
def test_a_command_that_loads_its_own_releases_artifacts_has_a_partner(world, later, code):
    commands = {"train": "python train.py", "serve": {"run": "python serve.py", "inputs": "train"}}
    world.write("serve.py", "")
    world.write(
        "matrix.yaml", {"matrix": [{"tensorflow": "2.30"}], "project": {"commands": commands}}
    )
    loss(world, lambda on: later if on.inputs and on.tensorflow == "2.39.0" else 1)
    done = world.harness("diff 2.30.0 2.39.0")
    assert (done.code, done.json["compared"]["tests"]) == (code, 2), done
