"""What the machine does to a case is run again, and is never the case's verdict."""

import pytest

from tests.unit.fakes import passes

RUN = "run train.py --tf 2.30.0 --reuse"
KILLED = {"signal": "SIGKILL"}, ""
STARVED = {"timed_out": True, "starved": True}, ""
CHILD_KILLED = {"exit_code": 1, "deaths": ["SIGKILL"]}, ""


@pytest.mark.parametrize("spoilt", [KILLED, STARVED, CHILD_KILLED, ({"exit_code": 137}, "")])
def test_a_spoilt_attempt_is_run_again_and_leaves_no_trace_in_the_verdict(world, spoilt):
    world.site.behaviour = lambda started: passes() if started.earlier else spoilt
    done = world.harness(RUN)
    assert (done.code, done.only["counts"], done.only["flaky"]) == (0, {"pass": 1}, False)
    assert "runs again" in done.err


@pytest.mark.parametrize(
    ("spoilt", "outcome", "tries"),
    [(KILLED, "error", 3), (STARVED, "error", 2), (CHILD_KILLED, "fail", 2)],
)
def test_one_that_is_spoilt_each_time_is_never_reused(world, spoilt, outcome, tries):
    world.site.behaviour = lambda started: spoilt
    assert (world.harness(RUN).only["outcome"], len(world.site.started)) == (outcome, tries)
    world.site.behaviour = lambda started: passes()
    assert world.harness(RUN).only["outcome"] == "pass"


@pytest.mark.parametrize("ending", [{"timed_out": True}, KILLED[0] | {"killed_itself": True}])
def test_a_hang_and_a_kill_by_its_own_hand_are_the_cases(world, ending):
    world.site.behaviour = lambda started: (ending, "")
    assert (world.harness(RUN).only["outcome"], len(world.site.started)) == ("fail", 1)


def test_a_killed_health_check_is_no_broken_install(world):
    world.site.health = lambda started: passes() if started.earlier else KILLED
    (environment,) = world.harness(RUN).json["environments"].values()
    assert (environment["broken"], len(world.site.checks)) == (None, 2)


def test_a_case_that_had_the_network_is_not_reused(world):
    assert [world.harness(f"{RUN} --network").only["reused"] for _ in range(2)] == [None, None]
