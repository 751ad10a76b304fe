"""--compare-output, in diff, bisect and blame."""

import pytest

from harness.engine.results import printed
from harness.engine.results.metrics import Tolerance
from tests.unit.fakes import passes, raises

ENDS = "train.py --compare-output --from 2.30.0 --to 2.39.0"


def differ(before, after):
    old, new = ("\n".join(printed.lasting_lines(text)) for text in (before, after))
    return printed.difference(old, new, Tolerance())


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("TF 2.15.1, v2.15.0-rc1-8-g6887368d6d4", "TF 2.20.0-dev20250101, v1.12.1-1-gabc"),
        ("<Dense object at 0x7f06fc943790>", "<Dense object at 0x7fa1b2c3d4e5>"),
        ("2024-01-02 10:11:12.5 took 1.5 s, 12ms", "2025-03-04 09:00:01.25 took 70 s, 3ms"),
        ("elapsed time: 0.5", "elapsed time: 9.25"),
        ("1/1 [======] - 0s 20ms/step\n7", "\x1b[1m1/1\x1b[0m ━━━━ 0s 31ms/step\n7"),
        (" 10%|# | 1/10\r100%|##| 10/10\n7", "7"),
        ("[1.0, True]", "[np.float32(1.001), np.True_]"),
        ("[ 1.  2.\n -3.]", "[1.0 2.0 -3.0]"),
    ],
)
def test_what_changes_anyway_is_no_difference(before, after):
    assert differ(before, after) is None


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("loss 0.5", "loss 0.51"),
        ("shape=(1000,)", "shape=(1001,)"),
        ("1.0", "nan"),
        ("1.0", "-1.0"),
        ("float32", "float64"),
        ("1 2", "1 2 3"),
        ("timesteps: 4", "timesteps: 5"),
        ("3/4 agree", "4/4 agree"),
    ],
)
def test_a_result_that_moved_is_one(before, after):
    assert differ(before, after).endswith(f" -> {after}")


def prints(world, text):
    world.site.behaviour = lambda on: passes(f"{on.tensorflow}\n{text(on)}\n")


def test_a_wrong_number_is_a_regression(world):
    prints(world, lambda on: 2.0 if on.tensorflow > "2.35" else 1.9)
    assert world.harness("diff 2.30.0 2.39.0 train.py").code == 1
    done = world.harness("diff 2.30.0 2.39.0 train.py --compare-output")
    assert (done.code, done.json["changes"][0]["details"]) == (1, ["output: 1.9 -> 2.0"])
    assert world.harness("diff 2.30.0 2.39.0 train.py --compare-output --tolerance 10%").code == 0
    (edge,) = world.harness(f"bisect {ENDS}").json["boundaries"]
    assert (edge["after"], edge["message"]) == ("2.35.0", "output: 1.9 -> 2.0")


def test_output_that_varies_is_unstable_and_no_change(world):
    prints(world, lambda on: on.earlier + 5 * (on.tensorflow > "2.35"))
    done = world.harness("diff 2.30.0 2.39.0 train.py --compare-output")
    assert (done.code, done.json["changes"][0]["kind"]) == (3, "unknown")
    assert "unstable" in done.out and "did not run" not in done.out
    for command in ("bisect", "blame"):
        done = world.harness(f"{command} {ENDS}")
        assert (done.code, "unstable" in done.json["note"]) == (3, True)


def test_no_output_is_no_evidence(world):
    assert world.harness("diff 2.30.0 2.39.0 train.py --compare-output").code == 3
    prints(world, lambda on: 1)
    for _ in range(2):
        world.harness("run train.py --tf 2.30.0")
    assert "not recorded" in world.harness("diff last~1 last --compare-output").out
    world.site.behaviour = lambda _: passes("1 " * printed.LIMIT)
    assert world.harness("run train.py --tf 2.31.0 --compare-output").only["outcome"] == "error"


def test_a_run_is_held_against_the_output_of_an_earlier_one(world):
    for number, flags, code in ((1, "", 0), (1, "--baseline last", 0), (2, "--baseline last", 1)):
        prints(world, lambda on, number=number: number)
        assert world.harness(f"run train.py --tf 2.30.0 --compare-output {flags}").code == code


def test_a_release_that_fails_is_stepped_over_unless_an_end_does(world):
    def behaviour(on):
        return raises() if on.tensorflow == "2.34.0" else passes(f"{on.tensorflow > '2.34'}\n")

    world.site.behaviour = behaviour
    assert world.harness(f"bisect {ENDS}").json["boundaries"][0]["unknown"] == ["2.34.0"]
    (edge,) = world.harness("bisect train.py --compare-output --to 2.34.0").json["boundaries"]
    assert (edge["before"], edge["kind"]) == ("2.33.0", "regressed")


def test_blame_names_the_package_that_changed_the_number(world):
    world.dependencies = {
        "2.30.0": {"numpy": "1", "six": "1"},
        "2.39.0": {"numpy": "2", "six": "2"},
    }
    prints(world, lambda on: on.packages["numpy"])
    assert [each["name"] for each in world.harness(f"blame {ENDS}").json["packages"]] == ["numpy"]


def test_the_flag_hides_no_death_of_a_child(world):
    world.site.behaviour = lambda on: passes(
        "done\n", deaths=["SIGABRT"] * (on.tensorflow > "2.35")
    )
    done = world.harness("diff 2.30.0 2.39.0 train.py --compare-output")
    assert (done.code, "SIGABRT" in done.out) == (1, True)


def test_a_run_compares_the_output_of_its_releases_and_so_do_its_reports(world):
    prints(world, lambda on: "cat" if on.tensorflow < "2.35" else "dog")
    done = world.harness("run train.py --tf 2.30.0,2.31.0,2.39.0 --compare-output")
    assert [each["surprise"] for each in done.json["results"]] == [False, False, True]
    assert (done.code, "cat -> dog" in done.out) == (1, True), done
    assert world.harness("report last").json["results"] == done.json["results"]


@pytest.mark.parametrize("baseline", ["last", "baseline.json"])
def test_what_was_recorded_is_compared_without_the_flag(world, baseline):
    prints(world, lambda on: "cat" if on.tensorflow < "2.35" else "dog")
    for release, code in (("2.31.0", 0), ("2.39.0", 1)):
        world.harness("run train.py --tf 2.30.0 --compare-output --write-baseline baseline.json")
        done = world.harness(f"run train.py --tf {release} --baseline {baseline}")
        assert done.code == code, done
        assert world.harness("diff last~1 last").code == code
        assert world.harness(f"diff baseline.json {release} train.py").code == code
