import collections
import random

import pytest

from harness.engine.environments.lock import MovedPin
from harness.errors import Blocked, Fault, Unavailable
from tests.unit.fakes import failure, passes, raises, suite

from .conftest import minor

GONE = failure("AttributeError: it is gone", "m.py:3", "keras")


def test_a_safe_target_ends_the_search_and_names_what_was_not_run(team):
    team.breaks("t.py::b", 33, until=36)
    done = team.upgrade()
    assert (done.code, done.json["from"], done.json["to"]) == (0, "2.30.0", "2.39.0")
    assert done.json["highest_safe"] == "2.39.0"
    assert done.json["not_run"] == [f"2.{each}.0" for each in range(31, 39)]
    assert (done.json["causes"], done.json["remedy"]) == ([], None)
    assert "Safe up to 2.39.0: all 2 tests pass." in done.out


def test_only_failing_tests_are_searched_and_the_answer_is_checked_whole(team):
    team.breaks("t.py::b", 36, GONE)
    team.breaks("t.py::c", 36, GONE)
    done = team.upgrade()
    assert (done.code, done.json["highest_safe"]) == (1, "2.35.0")
    assert sorted(team.whole_runs()) == ["2.30.0", "2.35.0", "2.39.0"]
    (cause,) = done.json["causes"]
    assert cause["tests"] == ["t.py::b", "t.py::c"]
    assert (cause["since"], cause["after"], cause["location"]) == ("2.36.0", "2.35.0", "m.py:3")
    assert done.out.startswith("Safe up to 2.35.0.\n")
    assert "1 cause blocks 2.36.0. No remedy was found for 2.39.0." in done.out


def test_a_failure_that_the_target_is_rid_of_still_lowers_the_answer(team):
    team.breaks("t.py::late", 37, GONE)
    team.breaks("t.py::early", 33, until=38)
    done = team.upgrade()
    assert done.json["highest_safe"] == "2.32.0"
    found = {each["tests"][0]: each["since"] for each in done.json["causes"]}
    assert found == {"t.py::late": "2.37.0", "t.py::early": "2.33.0"}
    assert "not seen on 2.39.0" in done.out


def test_a_test_that_breaks_twice_for_two_reasons_is_safe_between_them(team):
    team.tests["t.py::b"] = lambda started: (
        GONE if minor(started) >= 38 else "failed" if 33 <= minor(started) <= 35 else "passed"
    )
    assert team.upgrade().json["highest_safe"] == "2.37.0"


@pytest.mark.parametrize("seed", range(8))
def test_the_answer_always_passes_and_with_all_is_the_highest(team, seed):
    draw = random.Random(seed)
    broken = {f"t.py::{n}": set(draw.sample(range(31, 40), draw.randint(1, 4))) for n in "bc"}
    for test, minors in broken.items():
        team.tests[test] = lambda started, m=minors: "failed" if minor(started) in m else "passed"
    safe = [f"2.{each}.0" for each in range(30, 40) if all(each not in m for m in broken.values())]
    assert team.upgrade().json["highest_safe"] in safe
    every = team.upgrade("--all").json
    assert (every["highest_safe"], every["not_run"]) == (safe[-1], [])


def test_a_keras_failure_is_first_sought_where_keras_3_came(team):
    team.world.releases = [f"2.{each}.9" for each in range(12, 23)]
    team.breaks("t.py::b", 16, GONE)
    done = team.upgrade("--from 2.12")
    tried = [each["tensorflow"] for each in done.json["releases"]]
    assert tried == ["2.12.9", "2.15.9", "2.16.9", "2.22.9"]


def test_what_fails_at_the_start_is_set_aside_and_said(team):
    team.breaks("t.py::old", 0)
    done = team.upgrade()
    assert (done.code, done.json["set_aside"][0]["tests"]) == (0, ["t.py::old"])
    assert "Set aside: 1 that did not pass on 2.30.0 either." in done.out


def test_with_no_passing_test_there_is_no_answer(team):
    team.breaks("t.py::a", 0)
    done = team.upgrade()
    assert (done.code, done.json["highest_safe"]) == (3, None)
    assert "No test passes on 2.30.0" in done.out


def test_tests_in_a_file_that_no_longer_imports_share_its_cause(team):
    team.tests["u.py"] = lambda started: GONE if minor(started) >= 34 else None
    for test in ("u.py::x", "u.py::y"):
        team.breaks(test, 34, None)
    done = team.upgrade()
    (cause,) = done.json["causes"]
    assert (cause["tests"], cause["message"]) == (["u.py::x", "u.py::y"], GONE["text"])
    assert done.json["highest_safe"] == "2.33.0"


@pytest.mark.parametrize("how", ["skipped", None])
def test_a_test_that_no_longer_runs_is_never_called_safe(team, how):
    team.breaks("t.py::b", 38, how)
    done = team.upgrade()
    assert (done.code, done.json["highest_safe"]) == (3, "2.37.0")
    assert done.json["causes"][0]["outcome"] == "skip"


def test_a_parameter_that_is_written_differently_is_the_same_test(team):
    team.breaks("t.py::b[1.0]", 35, None)
    team.breaks("t.py::b[np.float64(1.0)]", 0, None, until=35)
    assert team.upgrade().code == 0


def test_a_test_that_only_runs_on_the_target_counts_when_it_fails(team):
    team.tests["t.py::new"] = lambda started: "failed" if minor(started) >= 37 else "skipped"
    done = team.upgrade()
    assert (done.code, done.json["highest_safe"]) == (1, "2.36.0")


@pytest.mark.parametrize("how", ["failed", GONE])
def test_a_flaky_test_blames_no_release_and_gives_no_green(team, how):
    team.tests["t.py::b"] = lambda s: how if minor(s) == 39 and not s.earlier else "passed"
    done = team.upgrade()
    assert (done.code, done.json["causes"]) == (3, [])
    assert done.json["doubts"] == ["Flaky on 2.39.0, and left out from there on: t.py::b."]


def test_a_test_that_fails_only_after_others_is_searched_with_them(team):
    team.breaks("t.py::b", 34, unless=lambda started: started.only)
    done = team.upgrade()
    assert (done.json["highest_safe"], done.json["causes"][0]["since"]) == ("2.33.0", "2.34.0")


def test_a_crash_hides_no_later_test(team):
    def run(started):
        tests = {"t.py::a": "passed", "t.py::b": "crashed", "t.py::c": "unreached"}
        if started.only == ("t.py::c",):
            tests = {"t.py::c": "failed" if minor(started) >= 35 else "passed"}
        return suite(**tests)

    team.world.site.behaviour = run
    done = team.upgrade()
    assert (done.json["highest_safe"], done.json["tests"]) == ("2.34.0", 2)


def test_a_suite_that_dies_before_any_test_loses_them_all(team):
    run = team.world.site.behaviour
    team.world.site.behaviour = lambda s: raises("OSError: no") if minor(s) >= 32 else run(s)
    done = team.upgrade()
    assert (done.code, done.json["highest_safe"]) == (1, "2.31.0")
    assert "OSError: no" in done.json["causes"][0]["message"]


def test_a_pin_that_cannot_move_is_the_cause(team):
    for each in range(37, 40):
        team.world.refusals[f"2.{each}.0"] = Blocked(f"addons blocks 2.{each}", ["addons"])
    done = team.upgrade()
    (cause,) = done.json["causes"]
    assert (done.code, cause["package"], cause["since"]) == (1, "addons", "2.37.0")


@pytest.mark.parametrize("refusal", [Fault("the index is down"), Unavailable("it has no wheel")])
def test_a_target_that_cannot_be_run_is_no_answer(team, refusal):
    team.world.refusals["2.39.0"] = refusal
    done = team.upgrade()
    assert (done.code, done.json["highest_safe"]) == (3, "2.38.0")
    assert str(refusal) in done.out


def test_a_release_that_cannot_be_installed_is_stepped_over_and_said(team):
    team.breaks("t.py::b", 36)
    team.world.site.obstacles["install", "2.35.0"] = Fault("the disk is full")
    done = team.upgrade()
    assert (done.json["highest_safe"], done.json["causes"][0]["after"]) == ("2.34.0", "2.34.0")
    assert done.json["doubts"] == ["2.35.0 could not be judged: the disk is full."]


def test_moved_pins_are_listed_and_a_repeat_names_the_lock(team):
    pin = MovedPin(name="gast", before="==0.3.3", after="0.6", reason="it needs gast>=0.5")
    team.world.moved = {f"2.{each}.0": (pin,) for each in range(31, 40)}
    team.breaks("t.py::b", 39)
    done = team.upgrade()
    assert "gast==0.3.3 -> 0.6: it needs gast>=0.5" in done.out
    assert "--lock" in done.json["causes"][0]["command"]


def test_the_same_command_again_runs_nothing_unless_told_to_restart(team):
    team.breaks("t.py::b", 36)
    first, started = team.upgrade(), team.world.site.started
    started.clear()
    assert (team.upgrade().json["highest_safe"], started) == (first.json["highest_safe"], [])
    team.upgrade("--restart")
    assert "2.30.0" in team.whole_runs()


def test_a_script_may_warn_but_its_loss_may_not_become_nan(team):
    def run(started):
        loss = "NaN" if minor(started) >= 38 else 30 + minor(started) / 1000
        log = "a.py:1: UserWarning: it is old\n" * (minor(started) >= 33)
        return passes(log, metrics=f'{{"loss": {loss}}}')

    team.world.site.behaviour = run
    done = team.upgrade("-- python train.py")
    assert (done.code, done.json["highest_safe"]) == (1, "2.37.0")
    assert "it is old" in done.json["safe"]["warnings"][0]["text"]
    assert (done.json["safe"]["drifts"], done.json["safe"]["compared"]["numbers"]) == ([], 1)


def test_a_command_loads_the_artifacts_of_its_own_release(team):
    commands = {"train": "python train.py", "serve": {"run": "python serve.py", "inputs": "train"}}
    team.world.write("serve.py", "")
    team.world.write(
        "matrix.yaml", {"matrix": [{"tensorflow": "2.30"}], "project": {"commands": commands}}
    )
    team.world.site.behaviour = lambda s: raises() if s.inputs and minor(s) >= 35 else passes()
    done = team.upgrade()
    assert (done.json["highest_safe"], done.json["causes"][0]["tests"]) == ("2.34.0", ["serve"])


def test_a_command_with_no_result_at_the_start_is_a_doubt_and_rules_out_no_release(team):
    commands = {"train": "python train.py", "tests": "pytest"}
    matrix = {"matrix": [{"tensorflow": "2.30"}], "project": {"commands": commands}}
    team.world.write("matrix.yaml", matrix)
    run, full = team.world.site.behaviour, ({"exit_code": 1, "disk_full": True}, "")
    team.world.site.behaviour = lambda s: full if s.script == "train.py" else run(s)
    done = team.upgrade()
    assert (done.code, len(done.json["releases"])) == (3, 2)
    assert done.json["doubts"] == ["Not all could be run on 2.30.0: the disk is full."]


def test_what_stops_the_next_release_is_told_where_a_later_cause_hides_it(team):
    team.breaks("t.py::b", 33, GONE)
    for each in range(37, 40):
        team.world.refusals[f"2.{each}.0"] = Blocked(f"addons blocks 2.{each}", ["addons"])
    assert [each["since"] for each in team.upgrade().json["causes"]] == ["2.37.0", "2.33.0"]


@pytest.mark.parametrize("aside", ["passed", "failed"])
def test_a_suite_that_dies_between_two_tests_is_not_safe_because_the_rest_pass(team, aside):
    def run(started):
        if minor(started) < 35 or started.only:
            return usual(started)
        ending, log = suite(**{"t.py::a": aside, "t.py::b": "unreached"})
        return {"notes": ending["notes"], "signal": "SIGSEGV"}, log

    team.tests = {"t.py::a": lambda started: aside, "t.py::b": lambda started: "passed"}
    usual, team.world.site.behaviour = team.world.site.behaviour, run
    done = team.upgrade()
    assert (done.code, done.json["highest_safe"]) == (3, "2.34.0")


def test_a_start_that_proves_flaky_excuses_no_failure(team):
    def run(started):
        if minor(started) == 30:
            return raises() if started.earlier == 1 else passes("loss 1.5\n")
        return passes("loss 2.5\n") if minor(started) == 39 else raises()

    team.world.site.behaviour = run
    done = team.upgrade("-- python train.py")
    assert (done.code, done.json["highest_safe"]) == (1, "2.30.0")


def test_a_parameter_that_is_written_differently_is_searched_under_both_ids(team):
    team.breaks("t.py::b[1.0]", 33, GONE)
    old = team.tests["t.py::b[1.0]"]
    team.tests["t.py::b[1.0]"] = lambda started: minor(started) < 37 and old(started)
    team.tests["t.py::b[np.float64(1.0)]"] = lambda started: minor(started) >= 37 and GONE
    done = team.upgrade()
    assert (done.json["highest_safe"], done.json["causes"][0]["since"]) == ("2.32.0", "2.33.0")
    assert not done.json["doubts"]


def test_the_numbers_of_a_command_that_loads_artifacts_are_repeated_with_their_maker(team):
    commands = {"train": "python train.py", "serve": {"run": "python serve.py", "inputs": "train"}}
    team.world.write("serve.py", "")
    team.world.write(
        "matrix.yaml", {"matrix": [{"tensorflow": "2.30"}], "project": {"commands": commands}}
    )
    team.world.site.behaviour = lambda s: passes(f"mae {2 if s.inputs and minor(s) > 34 else 1}.5")
    done = team.upgrade()
    assert (done.json["highest_safe"], done.json["causes"][0]["tests"]) == ("2.34.0", ["serve"])
    counts = collections.Counter((s.tensorflow, s.script) for s in team.world.site.started)
    assert max(counts.values()) == 3


def test_a_suite_that_stops_at_its_first_failure_goes_on_after_it(team):
    def run(started):
        if started.only:
            return suite(**dict.fromkeys(started.only, "passed"))
        return suite(**{"t.py::a": "failed", "t.py::b": "unreached"})

    team.world.site.behaviour = run
    done = team.upgrade()
    assert (done.code, done.json["tests"]) == (0, 1)


@pytest.mark.parametrize("side", [30, 39])
def test_numbers_that_differ_are_not_safe_because_their_repeat_was_spoilt(team, side):
    def run(started):
        if started.earlier and minor(started) == side:
            return {"exit_code": 1, "disk_full": True}, ""
        return passes(f"loss {minor(started)}.5\n")

    team.world.site.behaviour = run
    done = team.upgrade("-- python train.py")
    assert done.code == 3
    assert "the disk is full" in done.json["doubts"][0]
