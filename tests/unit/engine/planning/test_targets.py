import json
import shlex

import pytest

from harness.engine.config.options import Request
from harness.engine.planning import targets
from harness.engine.planning.jobs import Job
from harness.engine.planning.request import check
from harness.engine.planning.selection import named_targets
from harness.errors import UsageError
from tests.unit.fakes import passes, suite

PROJECT = """
matrix: {tensorflow: 2.30.0}
project:
  commands:
    train: python train.py
    unit: pytest unit
    slow: {run: pytest slow}
"""


def test_targets_are_cut_to_the_cases_named_and_those_they_need():
    chosen = named_targets(["Unknown_Rank/set-shape", "model-upgrade/hdf5"])
    assert [each.name for each in chosen] == ["set-shape", "save", "hdf5"]
    assert list(chosen[1].scenario.cases) == ["save", "hdf5"]


@pytest.mark.parametrize(
    ("command", "name", "script", "args"),
    [
        ("python3 -u src/train.py --epochs 1", "train", "src/train.py", "--epochs 1"),
        ("train.py", "train", "train.py", ""),
        ("pytest -x", "pytest", "run_command.py", "-m pytest -x"),
        ("python -m pumps a", "pumps", "run_command.py", "-m pumps a"),
        ("python -X dev train.py", "python", "run_command.py", "-x python -X dev train.py"),
        ("bash run.sh", "bash", "run_command.py", "-x bash run.sh"),
    ],
)
def test_a_command_starts_inside_python_where_it_can(tmp_path, command, name, script, args):
    (target,) = check(Request(command, project=tmp_path)).targets
    job = target.start(tmp_path)
    assert (target.name, job.script, job.args) == (name, script, tuple(args.split()))
    assert target.has_tests == (name == "pytest")


def test_all_of_a_projects_commands_share_an_environment_and_repeat_by_name(world):
    world.write("matrix.yaml", PROJECT)
    world.site.behaviour = lambda on: suite(a="passed") if on.args else passes()
    whole = world.harness("run --match x").cells
    assert list(whole) == ["train", "unit (session)", "unit:a", "slow (session)", "slow:a"]
    words = shlex.split(whole["train"]["command"].replace("--backend fake", "--reuse"))[2:]
    alone = world.harness("run", *words).only
    assert (alone["environment"], bool(alone["reused"])) == (whole["train"]["environment"], True)


def test_a_scenario_can_be_named_by_its_folder(world):
    world.scenario(a={}, b={})
    assert [each.name for each in named_targets(["team/s"])] == ["a", "b"]


@pytest.mark.parametrize(
    ("names", "match", "message"),
    [
        (["trian.py"], None, "Did you mean 'train.py'"),
        (["train.py", "other/train.py"], None, "Two targets are named 'train'"),
        (["unknown-rank"], "x", "--match is for your own script"),
    ],
)
def test_a_wrong_name_is_refused(world, names, match, message):
    world.write("other/train.py", "")
    with pytest.raises(UsageError, match=message):
        named_targets(names, match=match)


def test_a_new_kind_of_target_is_one_class(world, monkeypatch):
    class Steps(targets.ScriptTarget):
        packages = ("stepper",)

        @classmethod
        def accepts(cls, name):
            return name.endswith(".steps")

        def start(self, copy):
            return Job(copy, "step.py", args=self.invocation[1:])

        def judge(self, observation, health):
            (whole,) = super().judge(observation, health).values()
            return dict.fromkeys([None, *json.loads(observation.output.log)], whole)

        def row(self, label, test):
            return test or label

    monkeypatch.setattr(targets, "FILE_TARGETS", (Steps, *targets.FILE_TARGETS))
    world.write("fit.steps", "")
    world.site.behaviour = lambda started: passes(json.dumps(started.args))
    done = world.harness("run fit.steps --tf 2.30.0")
    assert (done.code, list(done.cells)) == (0, ["fit", "fit.steps"])
    assert '"stepper"' in next(iter(done.json["locks"].values()))
