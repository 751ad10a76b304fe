"""A failure with another cause is another failure, in every command."""

import pytest

from tests.unit.fakes import failure, passes, raises, suite

SOUGHT = "ValueError: shapes are incompatible"
UNRELATED = "ValueError: unknown file format"
ENDS = "train.py --from 2.30.0 --to 2.39.0"


def two_causes(on):
    if on.tensorflow < "2.33":
        return passes()
    return raises(SOUGHT if on.tensorflow >= "2.36" else UNRELATED)


def test_bisect_gives_a_boundary_for_each_cause_of_one_class(world):
    world.site.behaviour = two_causes
    found = world.harness(f"bisect {ENDS}").json["boundaries"]
    assert [(each["after"], each["kind"], each["message"]) for each in found] == [
        ("2.33.0", "regressed", UNRELATED),
        ("2.36.0", "changed", SOUGHT),
    ]


def test_a_search_for_a_symptom_steps_over_the_other_cause(world):
    world.site.behaviour = two_causes
    (edge,) = world.harness(f"bisect {ENDS} --match incompatible").json["boundaries"]
    assert (edge["before"], edge["after"], len(edge["unknown"])) == ("2.32.0", "2.36.0", 3)


def test_diff_calls_a_new_cause_changed_and_fails(world):
    world.site.behaviour = two_causes
    done = world.harness("diff 2.34.0 2.39.0 train.py")
    (change,) = done.json["changes"]
    assert (done.code, change["kind"], change["regression"]) == (1, "changed", True)


def test_upgrade_says_where_its_own_cause_began(world):
    world.site.behaviour = two_causes
    done = world.harness("upgrade --from 2.30.0 -- python train.py")
    assert [(each["message"], each["since"]) for each in done.json["causes"]] == [
        (SOUGHT, "2.36.0"),
        (UNRELATED, "2.33.0"),
    ]


def test_blame_names_no_package_that_only_gives_another_error_of_the_class(world):
    world.dependencies = {"2.30.0": {"a": "1", "b": "1"}, "2.39.0": {"a": "2", "b": "2"}}

    def run(on):
        if on.packages["b"] == "2":
            return raises(SOUGHT)
        return raises(UNRELATED) if on.packages["a"] == "2" else passes()

    world.site.behaviour = run
    done = world.harness(f"blame {ENDS}")
    assert [each["name"] for each in done.json["packages"]] == ["b"]
    assert (done.json["reverse"], done.code) == (None, 3)


@pytest.mark.parametrize("baseline", ["baseline.json", "last"])
def test_the_gate_holds_known_failures_by_their_cause(world, baseline):
    def gate(source, text, line, flags):
        world.write("t.py", source)
        tests = {"t.py::ok": "passed", "t.py::known": failure(text, f"t.py:{line}")}
        world.site.behaviour = lambda on: suite(**tests)
        return world.harness(f"run --project . --tf 2.30.0 {flags} -- pytest").code

    def after(*edited):
        gate("load(a)\nsave(a)", UNRELATED, 1, "--write-baseline baseline.json")
        return gate(*edited, f"--baseline {baseline}")

    assert after("import os\nload(\n  a\n)\nsave(a)", UNRELATED, 3) == 0
    assert after("load(a)\nsave(a)", SOUGHT, 1) == 1
    assert after("load(a)\nsave(a)", UNRELATED, 2) == 1


@pytest.mark.parametrize("baseline", ["baseline.json", "last"])
@pytest.mark.parametrize("is_edited", [False, True])
def test_parameters_that_vanish_on_a_new_release_were_not_removed(world, baseline, is_edited):
    def run(on):
        ops = ["add", "conv"] if on.tensorflow == "2.30.0" else ["add"]
        return suite(**{f"t.py::op[{each}]": "passed" for each in ops})

    world.site.behaviour = run
    world.harness("run --project . --tf 2.30.0 --write-baseline baseline.json -- pytest")
    if is_edited:
        world.write("notes.txt", "The pin has moved.")
    assert world.harness(f"run --project . --tf 2.31.0 --baseline {baseline} -- pytest").code == 3


def test_upgrade_follows_a_cause_whose_advice_was_reworded(world):
    def run(on):
        advice = "Use a .h5 file" if on.tensorflow < "2.37" else "Wrap it in a layer"
        said = f"ValueError: This format is not supported for a saved model. {advice}"
        return passes() if on.tensorflow < "2.33" else raises(said)

    world.site.behaviour = run
    (cause,) = world.harness("upgrade --from 2.30.0 -- python train.py").json["causes"]
    assert cause["since"] == "2.33.0"
