"""bisect, blame and upgrade, by a noisy quantity."""

import random

import pytest

from tests.unit.fakes import raises, suite, uses

BISECT = "bisect train.py --from 2.30.0 --to 2.39.0 --measure time"


def takes(world, seconds, noise=0.03, drift=1.0):
    """`seconds` is given the job, with its `minor`. None fails."""
    rng = random.Random(1)

    def behaviour(started):
        started.minor = int(started.tensorflow.split(".")[1])
        slowness = rng.lognormvariate(0, noise) * drift ** len(world.site.started)
        return uses(usual * slowness) if (usual := seconds(started)) else raises()

    world.site.behaviour = behaviour


def edges(done):
    return [(each["before"], each["after"], each["kind"]) for each in done.json["boundaries"]]


def test_each_step_is_named_with_its_ratio_though_the_machine_drifts(world):
    takes(world, lambda on: 1 if on.minor < 33 else 10 if on.minor < 37 else 4, drift=1.01)
    done = world.harness(BISECT)
    assert edges(done) == [("2.32.0", "2.33.0", "regressed"), ("2.36.0", "2.37.0", "fixed")]
    assert done.json["boundaries"][0]["measured"][0]["ratio"] == pytest.approx(10, rel=0.1)
    marked = [each["label"] for each in done.json["trends"][0]["points"] if each["shift"]]
    assert (marked, "Improved between 2.36.0" in done.out) == (["2.33.0", "2.37.0"], True)


def test_nothing_is_named_where_nothing_changed(world):
    takes(world, lambda on: 1)
    done = world.harness(BISECT)
    assert (done.code, edges(done), "the same within" in done.out) == (3, [], True)


def test_a_slope_has_no_step(world):
    takes(world, lambda on: 1.08 ** (on.minor - 30), noise=0.01)
    done = world.harness(BISECT)
    assert (done.code, edges(done), "gradual" in done.json["note"]) == (3, [], True)


def test_an_ambiguous_probe_is_sampled_for_longer(world):
    rng = random.Random(2)
    takes(
        world,
        lambda on: (1 if on.minor < 35 else 5) * rng.lognormvariate(0, 0.2 * (on.minor == 34)),
    )
    assert edges(world.harness(BISECT)) == [("2.34.0", "2.35.0", "regressed")]
    assert sum(each.tensorflow == "2.34.0" for each in world.site.started) > 10


def test_ends_that_cannot_be_told_apart_give_the_reason(world):
    takes(world, lambda on: 1, noise=1)
    done = world.harness(f"{BISECT} --budget 5")
    assert (done.code, "raise --budget" in done.json["note"]) == (3, True)


def test_a_release_that_fails_is_stepped_over(world):
    takes(world, lambda on: {34: None}.get(on.minor, 1 if on.minor < 34 else 5))
    done = world.harness(BISECT)
    assert (edges(done)[0][:2], list(done.json["stepped_over"])) == (
        ("2.33.0", "2.35.0"),
        ["2.34.0"],
    )


def test_one_end_is_enough(world):
    takes(world, lambda on: 5 if on.minor >= 36 else 1)
    assert edges(world.harness("bisect train.py --measure time")) == [
        ("2.35.0", "2.36.0", "regressed")
    ]


@pytest.mark.parametrize(
    ("seconds", "found"),
    [
        (lambda on: 4 if on.packages["keras"] >= "3.4" else 1, [("keras", "3.3", "3.4")]),
        # The range ends at the first version that is as slow as the last, within the tolerance.
        (lambda on: 1.1 ** int(on.packages["keras"][2]), [("keras", "3.1", "3.5")]),
        (lambda on: 1, []),
    ],
    ids=["a step", "a slope", "nothing"],
)
def test_blame_names_the_package_that_slows(world, seconds, found):
    world.dependencies = {
        "2.30.0": {"keras": "3.1", "six": "1.0"},
        "2.31.0": {"keras": "3.6", "six": "1.1"},
    }
    world.versions = {"keras": [f"3.{minor}" for minor in range(9)]}
    takes(world, seconds, noise=0.01)
    done = world.harness("blame train.py --from 2.30.0 --to 2.31.0 --measure time")
    assert [(p["name"], p["before"], p["after"]) for p in done.json["packages"]] == found
    assert done.json["measured"][0]["quantity"] == "time"


def test_the_ends_are_given_as_they_were_sampled_against_each_other(world):
    takes(world, lambda on: 1 if on.minor < 35 else 1.6, noise=0.15)
    (ends,) = [each for each in world.harness(BISECT).json["measured"] if each["judged"]]
    first_probe = next(at for at, on in enumerate(world.site.started) if on.minor not in (30, 39))
    # In the probe's first turn, each end runs once more ahead of it.
    assert (ends["shift"], 2 * (len(ends["after"]) + 1)) == ("worse", first_probe)


class TestUpgrade:
    @pytest.fixture(autouse=True)
    def _project(self, world):
        world.write("requirements.txt", "tensorflow==2.30.0\n")

    def test_stops_before_a_slowdown(self, world):
        takes(world, lambda on: 5 if on.minor >= 36 else 1)
        done = world.harness("upgrade --measure time -- python train.py")
        (cause,) = done.json["causes"]
        assert (done.code, done.json["highest_safe"], cause["since"]) == (1, "2.35.0", "2.36.0")
        assert done.json["target"]["measured"]["train"][0]["shift"] == "worse"
        assert world.harness("upgrade -- python train.py").code == 0
        assert world.harness("upgrade --measure time --tolerance 900% -- python train.py").code == 0

    def test_calls_nothing_safe_that_it_cannot_tell(self, world):
        takes(world, lambda on: 1, noise=1)
        done = world.harness("upgrade --measure time --budget 3 -- python train.py")
        assert (done.code, done.json["highest_safe"]) == (3, "2.30.0")
        assert len(done.json["not_run"]) == 7

    def test_measures_a_suite_without_what_already_fails(self, world):
        def behaviour(on):
            tests = {"t.py::a": "passed", "t.py::b": "failed"}
            ending, log = suite(**{name: tests[name] for name in on.only or tests})
            return ending | {"usage": uses(1 if on.tensorflow < "2.39" else 3)[0]["usage"]}, log

        world.site.behaviour = behaviour
        assert world.harness("upgrade --measure time").json["highest_safe"] == "2.38.0"
