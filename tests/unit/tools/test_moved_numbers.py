"""`upgrade`, `bisect` and `blame` follow a number that moved, and say what they compared."""

import json
import random

import pytest

from tests.unit.fakes import passes, raises

UPGRADE = "upgrade --from 2.30.0 -- python train.py"
ENDS = "train.py --from 2.30.0 --to 2.39.0"
FORMS = {
    "printed": lambda score: passes(f"score {score} in {random.random():.3f}s\n"),
    "metric": lambda score: passes(metrics=json.dumps({"score": score})),
    "file": lambda score: passes(files={"scores.csv": f"score\n{score}\n"}),
}


@pytest.fixture(params=FORMS)
def scores(world, request):
    """The score moves with Keras 3, which comes with 2.35."""
    for release in world.releases:
        world.dependencies[release] = {
            "keras": "3.0" if release >= "2.35" else "2.15",
            "six": release,
        }

    def run(on):
        is_new = on.packages["keras"] == "3.0" and "TF_USE_LEGACY_KERAS" not in on.env
        return FORMS[request.param](0.1667 if is_new else 0.1001)

    world.site.behaviour = run
    return world


def test_it_is_a_cause_of_an_upgrade_and_a_remedy_must_bring_it_back(scores):
    done = scores.harness(UPGRADE)
    (cause,) = done.json["causes"]
    assert (done.code, done.json["highest_safe"], cause["since"]) == (1, "2.34.0", "2.35.0")
    assert "0.1001 -> 0.1667" in cause["message"] and cause["message"] in done.out
    assert (done.json["compared"]["moved"], done.json["remedy"]["verified"]) == (1, True)
    assert scores.harness(UPGRADE.replace("--", "--tolerance 70% --", 1)).code == 0


def test_bisect_and_blame_follow_it(scores):
    (edge,) = scores.harness(f"bisect {ENDS}").json["boundaries"]
    assert (edge["after"], "0.1001 -> 0.1667" in edge["message"]) == ("2.35.0", True)
    blamed = scores.harness(f"blame {ENDS}")
    assert (blamed.code, [each["name"] for each in blamed.json["packages"]]) == (0, ["keras"])


def test_a_search_for_a_number_steps_over_a_failure_and_ignores_other_numbers(world):
    def run(on):
        size = 9 if "2.31" < on.tensorflow < "2.38" else 5
        score = 0.75 if on.tensorflow >= "2.36" else 0.25
        return raises() if on.tensorflow == "2.34.0" else passes(f"size {size}\nscore {score}\n")

    world.site.behaviour = run
    found = world.harness(f"bisect {ENDS}").json
    assert [edge["after"] for edge in found["boundaries"]] == ["2.36.0"]
    assert list(found["stepped_over"]) == ["2.34.0"]


@pytest.mark.parametrize(
    ("printed", "said"),
    [
        (lambda: "done", "its results were not checked: it gives no number"),
        (lambda: f"loss {random.random()}", "its results were not checked: its numbers vary"),
        (
            lambda: f"score 0.5, loss {random.random()}",
            "1 test and 1 number are the same; 1 number varies from run to run.",
        ),
    ],
)
def test_a_safe_upgrade_says_what_it_rests_on(world, printed, said):
    random.seed(0)
    world.site.behaviour = lambda on: passes(printed() + "\n")
    done = world.harness(UPGRADE)
    assert (done.code, said in " ".join(done.out.split())) == (0, True), done


def test_numbers_that_cannot_be_compared_keep_an_upgrade_open(world):
    world.site.behaviour = lambda on: passes(files={"out.npy": on.tensorflow.encode()})
    done = world.harness(UPGRADE)
    assert (done.code, "out.npy" in done.json["doubts"][0]) == (3, True)
    assert "Safe up to" not in done.out
