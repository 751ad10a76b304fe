"""An option is declared once: its flag, its field of a request and its checked value agree."""

import dataclasses
import shlex

import pytest

from harness import api
from harness.cli import app
from harness.engine.config.options import OPTIONS, Options

VALUES = {
    "env": ["A=1 2", "B=2"],
    "timeout": 1.5,
    "memory": "2G",
    "requirement": ["needs.txt"],
    "include": ["train.py"],
    "data": "data",
    "network": True,
    "compare_output": True,
}


def flags_of(command):
    return {flag for each in app.load(command).params for flag in each.opts}


def test_run_has_a_flag_for_each_option_that_is_not_made_from_other_flags():
    assert {each.flag for each in OPTIONS.values()} - flags_of("run") == {"--outputs"}


@pytest.mark.parametrize("name", ["diff", "bisect", "blame", "upgrade", "triage", "check-build"])
def test_each_tool_sends_its_answer_to_the_same_files(name):
    assert {"--json", "--markdown", "--html"} <= flags_of(name)


def test_no_flags_are_the_default_request(world, monkeypatch):
    asked = []

    def refuse(request, observer):
        asked.append(request)
        raise api.UsageError("Seen.")

    monkeypatch.setattr(api, "run", refuse)
    world.harness("run", json_too=False)
    assert dataclasses.replace(asked[0], outputs=()) == api.Request()


def test_a_cells_repeat_command_gives_a_cell_with_the_same_command(world):
    world.write("needs.txt", "six==1.16.0\n")
    world.write("data/rows.csv", "1\n")
    request = api.Request("train.py", tf="2.30.0", **VALUES)
    (first,) = api.run(request).results
    words = shlex.split(first.command.replace("--backend fake", ""))
    assert {OPTIONS[name].short or OPTIONS[name].flag for name in VALUES} <= set(words)
    assert world.harness(*words[1:]).only["command"] == first.command


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"jobs": 0}, "--jobs: give a number from 1 to 1,024."),
        ({"repeat": 10_001}, "--repeat: give a number from 1 to 10,000."),
        ({"timeout": float("nan")}, "--timeout: give a number of seconds above 0."),
        ({"match": ""}, "--match: the pattern '' matches empty text"),
        ({"env": "1=1"}, "--env: '1' is not the name"),
        ({"data": "nowhere"}, "--data: there is no folder at nowhere."),
    ],
)
def test_a_wrong_value_is_refused_by_its_flag(given, said):
    with pytest.raises(api.UsageError) as refused:
        Options.of(api.Request(**given))
    assert str(refused.value).startswith(said)


def test_an_empty_value_leaves_an_option_out():
    assert Options.of(api.Request(shard="", memory="", data="", scheduler="")) == Options()


def test_a_request_is_frozen():
    with pytest.raises(dataclasses.FrozenInstanceError):
        api.Request().jobs = 2
