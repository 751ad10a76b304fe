"""Batches, retries and reuse, on a site that runs nothing."""

import threading
import time

import pytest

from harness import interrupts
from harness.engine.config.scenario import Need
from harness.engine.sites.protocol import SeatLost
from harness.errors import Fault, Unavailable
from tests.unit.fakes import passes, raises, suite

FAILS = {"expect": [{"outcome": "fail", "symptom": "it"}]}


def outcomes(done):
    return [cell["outcome"] for cell in done.json["results"]]


def attempts(cell):
    return [(attempt["outcome"], attempt["forked"]) for attempt in cell["logs"]]


def throw(error):
    raise error


def test_cases_that_can_be_forked_share_a_batch_with_the_health_check(world):
    team = world.scenario(a={}, b={}, own={"fresh": True}, set={"env": {"A": "1"}})
    assert world.harness(f"run {team} --tf 2.30.0").code == 0
    assert sorted(world.site.batches) == [["health.py", "a.py", "b.py"], ["own.py"], ["set.py"]]


def test_a_long_batch_is_split_over_idle_seats(world):
    team = world.scenario(**{f"c{number}": {} for number in range(9)})
    world.harness(f"run {team} --tf 2.30.0")
    assert sorted(map(len, world.site.batches)) == [5, 5]


def fresh_batches(world, line, **cases):
    world.harness(f"run {world.scenario(**cases)} --tf 2.30.0 --env A=1 {line}")
    return sorted(batch for batch in world.site.batches if batch != ["health.py"])


def test_fresh_cases_share_a_guest_four_at_most(world):
    batches = fresh_batches(world, "", **{f"c{number}": {} for number in range(10)})
    assert sorted(map(len, batches)) == [3, 3, 4]


@pytest.mark.parametrize(
    ("flag", "case"), [("--fresh", {}), ("", {"fresh": True}), ("", {"needs": ["gcs-emulator"]})]
)
def test_some_cases_have_a_guest_to_themselves(world, flag, case):
    world.site.seats = 1
    assert fresh_batches(world, flag, a=case, b=case) == [["a.py"], ["b.py"]]


def test_a_surprise_in_a_shared_guest_runs_again_alone_and_only_once(world):
    world.site.seats = 1
    world.site.behaviour = lambda started: passes() if started.script == "a.py" else raises()
    assert fresh_batches(world, "", a={}, b={}, known=FAILS) == [
        ["a.py", "b.py", "known.py"],
        ["b.py"],
    ]


@pytest.mark.parametrize("flag", ["--fresh", "--repeat 2", "--env A=1"])
def test_some_flags_turn_forking_off(world, flag):
    world.harness(f"run {world.scenario(a={})} --tf 2.30.0 {flag}")
    assert {started.forked for started in world.site.started} == {False}


def test_no_more_run_at_once_than_there_are_seats_and_every_environment_is_let_go(world):
    done = world.harness("run train.py --tf 2.30..2.39 --repeat 3")
    assert (outcomes(done), len(world.site.started)) == (["pass"] * 10, 30)
    assert (world.site.most_taken, world.site.taken) == (2, 0)
    assert set(world.site.released) == set(world.releases)


def test_the_newest_release_starts_first_and_results_keep_the_order_of_the_plan(world):
    world.site.seats = 1
    done = world.harness("run train.py --tf 2.31.0,2.30.0,2.32.0")
    assert world.site.installed == ["2.32.0", "2.31.0", "2.30.0"]
    assert [cell["tensorflow"] for cell in done.json["results"]] == ["2.31.0", "2.30.0", "2.32.0"]


def test_a_surprising_fork_runs_again_fresh_and_the_worst_stands(world):
    world.site.behaviour = lambda started: raises() if started.forked else passes()
    done = world.harness(f"run {world.scenario(a={}, known=FAILS)} --tf 2.30.0")
    assert attempts(done.cells["a"]) == [("fail", True), ("pass", False)]
    assert (done.code, done.cells["a"]["outcome"], done.cells["a"]["flaky"]) == (1, "fail", True)
    assert attempts(done.cells["known"]) == [("fail", True)]


def test_a_health_check_that_fails_in_a_fork_is_not_believed(world):
    world.site.health = lambda started: raises() if started.forked else passes()
    done = world.harness(f"run {world.scenario(a={})} --tf 2.30.0")
    assert [check.forked for check in world.site.checks] == [True, False]
    assert [each["broken"] for each in done.json["environments"].values()] == [None]


def test_a_failure_in_a_broken_install_is_not_run_again(world):
    world.site.behaviour = world.site.health = lambda started: raises("ImportError: no")
    cell = world.harness(f"run {world.scenario(a={})} --tf 2.30.0").only
    assert (cell["phase"], attempts(cell)) == ("environment", [("fail", True)])


@pytest.mark.parametrize("flag", ["", "--env A=1"], ids=["forked", "fresh"])
def test_when_a_guest_dies_its_other_cases_run_one_by_one(world, flag):
    world.site.seats = 1
    world.site.behaviour = lambda started: (
        throw(Fault("it died")) if started.script == "b.py" else passes()
    )
    done = world.harness(f"run {world.scenario(a={}, b={}, c={})} --tf 2.30.0 {flag}")
    assert (done.code, outcomes(done)) == (3, ["pass", "error", "pass"])
    assert (done.cells["b"]["reason"], attempts(done.cells["c"])) == ("it died", [("pass", False)])


@pytest.mark.parametrize(("losses", "outcome", "runs"), [(2, "pass", 3), (9, "error", 3)])
def test_a_batch_that_loses_its_machine_moves_twice_at_most(world, losses, outcome, runs):
    world.site.behaviour = lambda started: (
        throw(SeatLost("gone")) if started.earlier < losses else passes()
    )
    done = world.harness("run train.py --tf 2.30.0")
    assert (done.only["outcome"], len(world.site.started)) == (outcome, runs)


@pytest.mark.parametrize(
    ("step", "obstacle", "outcome"),
    [
        ("place", Unavailable("why"), "skip"),
        ("place", Fault("why"), "error"),
        ("prepare", Fault("why"), "error"),
        ("install", Unavailable("why"), "skip"),
        ("install", OSError("why"), "error"),
        ("seat", Fault("why"), "error"),
    ],
)
def test_an_environment_that_cannot_be_had_harms_no_other(world, step, obstacle, outcome):
    world.site.obstacles[step, "2.30.0"] = obstacle
    done = world.harness("run train.py --tf 2.30.0,2.31.0")
    assert (outcomes(done), done.json["results"][0]["reason"]) == ([outcome, "pass"], "why")


def test_a_declared_skip_and_an_absent_service_install_nothing(world):
    world.site.unserved = ((Need.TPU_WORKER, "no worker"),)
    skipped = {"expect": [{"outcome": "skip", "reason": "no API"}]}
    done = world.harness(f"run {world.scenario(a=skipped, b={'needs': 'tpu-worker'})} --tf 2.30.0")
    assert [cell["reason"] for cell in done.json["results"]] == ["no API", "no worker"]
    assert (done.code, world.site.installed) == (3, [])


def test_an_interrupt_keeps_what_finished_and_calls_the_rest_errors(world, monkeypatch):
    monkeypatch.setattr(interrupts, "_requested", threading.Event())
    world.site.seats = 1
    world.site.behaviour = lambda started: interrupts.request() or passes()
    done = world.harness("run train.py --tf 2.30.0,2.31.0 --repeat 2")
    cut_short = done.json["results"][1]
    assert (done.code, outcomes(done)) == (130, ["error", "error"])
    assert (attempts(cut_short), cut_short["key"]) == ([("pass", False), ("error", False)], None)


def test_a_run_that_breaks_stops_its_own_threads_and_no_later_run(world):
    waiting, stopped = threading.Event(), threading.Event()

    def behaviour(started):
        if started.tensorflow == "2.30.0":
            waiting.wait(30)
            raise RuntimeError("a bug")
        with interrupts.stopped_by(stopped.set):
            waiting.set()
            stopped.wait(30)
        return passes()

    world.site.behaviour = behaviour
    with pytest.raises(RuntimeError, match="a bug"):
        world.harness("run train.py --tf 2.30.0,2.31.0")
    assert stopped.is_set()
    world.site.behaviour, world.site.taken = lambda started: passes(), 0
    assert world.harness("run train.py --tf 2.30.0").code == 0


def test_a_result_is_reused_and_nothing_is_installed_for_it(world):
    first = world.harness("run train.py --tf 2.30.0")
    for _ in range(2):
        again = world.harness("run train.py --tf 2.30.0 --reuse")
        assert again.only["reused"] == first.json["run"]["id"]
    assert (len(world.site.started), len(world.site.installed)) == (1, 1)


@pytest.mark.parametrize(
    "change",
    [
        *("--env A=1", "--timeout 9", "--network", "--memory 1G", "--match x", "--repeat 2"),
        *("--with six==1.0", "--data data", "--artifacts out"),
    ],
)
def test_a_result_is_not_reused_after_a_change(world, change):
    (world.folder / "data").mkdir()
    world.harness("run train.py --tf 2.30.0")
    assert world.harness(f"run train.py --tf 2.30.0 --reuse {change}").only["reused"] is None


def test_changed_data_is_not_reused(world):
    run = "run train.py --tf 2.30.0 --reuse --data data"
    world.write("data/rows", "1")
    assert [bool(world.harness(run).only["reused"]) for _ in range(2)] == [False, True]
    world.write("data/rows", "12")
    assert not world.harness(run).only["reused"]


def test_an_error_is_not_reused_nor_a_fork_where_a_fresh_process_is_wanted(world):
    run = f"run {world.scenario(a={})} --tf 2.30.0 --reuse"
    world.site.behaviour = lambda started: throw(Fault("it died"))
    world.harness(run)
    world.site.behaviour = lambda started: passes()
    reused = [world.harness(line).only["reused"] for line in (run, run, f"{run} --fresh")]
    assert list(map(bool, reused)) == [False, True, False]


def test_what_each_release_saves_reaches_every_release_unless_saving_failed(world):
    def behaviour(started):
        if started.script == "load.py":
            return passes((started.inputs / "saved-by").read_text())
        return raises() if started.tensorflow == "2.31.0" else passes()

    world.site.behaviour = behaviour
    team = world.scenario(save={}, load={"inputs": "save"})
    cells = world.harness(f"run {team} --tf 2.30.0,2.31.0").json["results"][2:]
    assert [(cell["case"], cell["reason"] or cell["logs"][0]["log"]) for cell in cells] == [
        ("load@2.30.0", "2.30.0"),
        ("load@2.31.0", "save left nothing to load"),
    ] * 2


def test_kept_artifacts_are_the_inputs_of_a_later_run(world):
    world.harness("run train.py --tf 2.30.0,2.31.0 --artifacts out")
    assert (world.folder / "out/2.31.0-linux-x86_64/train/script/saved-by").is_file()
    done = world.harness("run train.py --tf 2.32.0 --inputs out")
    assert [cell["case"] for cell in done.json["results"]] == ["script@2.30.0", "script@2.31.0"]


def test_a_suite_gives_a_cell_for_each_test_and_is_reused_whole(world):
    world.site.behaviour = lambda started: suite(a="passed", b="failed", c="skipped")
    for is_reused in (False, True):
        done = world.harness("run --project . --tf 2.30.0 --reuse -- pytest -q")
        assert {name: cell["outcome"] for name, cell in done.cells.items()} == {
            "pytest (session)": "pass",
            "a": "pass",
            "b": "fail",
            "c": "skip",
        }
        assert {bool(cell["reused"]) for cell in done.cells.values()} == {is_reused}
    assert done.cells["b"]["command"].endswith("--backend fake --test b -- pytest -q")


def test_a_result_with_data_is_reused_only_if_its_run_listed_the_data(world):
    world.write("data/rows", "1")
    world.harness("run train.py --tf 2.30.0 --data data")
    assert not world.harness("run train.py --tf 2.30.0 --data data --reuse").only["reused"]


def test_a_repeat_that_ends_after_its_cell_was_given_up_changes_nothing(world):
    def behaviour(started):
        world.site.obstacles["seat", "2.30.0"] = Fault("every worker has left")
        time.sleep(0.5 if started.earlier else 0)
        return passes()

    world.site.behaviour = behaviour
    done = world.harness("run train.py --tf 2.30.0 --repeat 9")
    assert (done.code, done.only["reason"]) == (3, "every worker has left")
