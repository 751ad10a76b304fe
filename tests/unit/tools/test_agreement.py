"""`diff`, the gate, `bisect`, `blame` and `upgrade` never disagree about two results."""

import json
import random

import pytest

from tests.unit.fakes import failure, passes, raises, suite

OLD, NEW = "2.30.0", "2.31.0"
MATRIX = {"matrix": [{"tensorflow": OLD}]}


def script(chance):
    """How a script behaves. Numbers and paths in a message are no part of its cause."""
    score = chance.choice([0.1, 0.1001, 0.1667, "nan"])
    said = f"{chance.choice(['unknown format', 'bad weights'])} in /a/{chance.random()}"
    error = f"{chance.choice(['ValueError', 'KeyError'])}: {said}"
    return chance.choice(
        [
            lambda on: passes(),
            lambda on: passes(f"score {score} in {random.random():.2f}s\n"),
            lambda on: passes(f"score {score}\nloss {random.random()}\n"),
            lambda on: passes(metrics=json.dumps({"score": float(score)})),
            lambda on: passes(files={"scores.csv": f"score\n{score}\n"}),
            lambda on: passes(deaths=["SIGABRT"]),
            lambda on: raises(error),
            lambda on: raises(error),
            lambda on: ({"signal": "SIGSEGV"}, ""),
        ]
    )


def a_suite(chance):
    said = f"ValueError: {chance.choice(['unknown format', 'bad weights'])} {chance.random()}"
    failed = failure(said, chance.choice(["t.py:1", "t.py:1", "lib.py:1"]))
    fate = chance.choice(["passed", "passed", failed, failed, "skipped", "crashed", None])
    name = chance.choice(["t.py::it[1.0]", "t.py::it[np.float64(1.0)]"])

    def run(on):
        tests = {"t.py::it[0]": "passed", name: fate}
        return suite(**{k: v for k, v in tests.items() if v and (not on.only or k in on.only)})

    return run


def play(world, command, old, new):
    """Beside a command that always passes, since an upgrade needs one to start from."""
    commands = {"it": command, "other": "python other.py"}
    world.write("matrix.yaml", MATRIX | {"project": {"path": ".", "commands": commands}})
    world.write("other.py", "")
    world.site.behaviour = lambda on: (
        passes() if on.script == "other.py" else (old if on.tensorflow == OLD else new)(on)
    )


def exits(world):
    """Each starts from what the others have stored, as it would for a user."""
    found = {"diff": world.harness(f"diff {OLD} {NEW}")}
    before = world.harness(f"run --tf {OLD} --reuse --write-baseline baseline.json")
    found["file"] = world.harness(f"run --tf {NEW} --baseline baseline.json")
    found["run"] = world.harness(f"run --tf {NEW} --baseline {before.json['run']['id']}")
    found["stored"] = world.harness(f"diff {before.json['run']['id']} last")
    found["upgrade"] = world.harness(f"upgrade --from {OLD} --to {NEW} --restart")
    assert len({done.code for done in found.values()}) == 1, found
    return found["diff"]


@pytest.mark.parametrize("seed", range(40))
def test_they_agree_on_any_two_results_of_a_script(world, seed):
    chance = random.Random(seed)
    old = script(chance)
    twin = script(random.Random(seed))
    play(world, "python train.py", old, chance.choice([twin, script(chance), script(chance)]))
    diff = exits(world)

    ends = f"{world.folder.name}/it --from {OLD} --to {NEW}"
    kinds = [each["kind"] for each in diff.json["changes"] if each["kind"] != "unknown"]
    bisected, blamed = world.harness(f"bisect {ends}"), world.harness(f"blame {ends}")
    assert [edge["kind"] for edge in bisected.json["boundaries"]] == kinds, (diff, bisected)
    assert [each["name"] for each in blamed.json["packages"]] == ["tensorflow"] * len(kinds)


@pytest.mark.parametrize("seed", range(25))
def test_they_agree_on_any_two_results_of_a_suite(world, seed):
    chance = random.Random(seed)
    play(world, "pytest", a_suite(chance), a_suite(chance))
    exits(world)
