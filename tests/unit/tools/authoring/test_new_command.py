import json

import pytest

from harness.engine.config.catalogue import load_catalogue
from harness.engine.config.scenario import Symptom
from tests.driver import harness


def test_a_new_scenario_can_be_planned_at_once(tmp_path):
    assert harness("new", "slow-fit", cwd=tmp_path).code == 0
    done = harness("list", "cases", "--scenarios", "scenarios", cwd=tmp_path)
    assert "slow-fit/reproduce" in done.out


def test_the_file_points_an_editor_to_its_schema(tmp_path):
    harness("new", "slow-fit", "--scenarios", tmp_path / "team")
    folder = tmp_path / "team" / "slow-fit"
    schema = (folder / "scenario.yaml").read_text().splitlines()[0].partition("$schema=")[2]
    assert json.loads((folder / schema).read_text())["title"] == "scenario.yaml"


def test_the_script_and_the_flags_arrive_unchanged(tmp_path):
    script = tmp_path / "my script.py"
    script.write_bytes("print('caf\xe9')\r\n".encode("utf-16"))
    title, match = "It's: #1 $x\n- {a}", r"can't \d+ \"x\""
    flags = ["--from", script, "--title", title, "--match", match, "--timeout", "7"]
    harness("new", "odd", "--scenarios", tmp_path / "team", "--report", "https://a/b#c", *flags)
    scenario = load_catalogue(tmp_path / "team")["odd"]
    assert (scenario.title, scenario.report) == (title, "https://a/b#c")
    assert list(scenario.symptoms.values()) == [Symptom(exception=match), Symptom(log=match)]
    assert scenario.cases["reproduce"].timeout == 7
    assert (scenario.folder / "reproduce.py").read_text("utf-8") == "print('caf\xe9')\n"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["../up"], "is not a name"),
        (["Old_One"], "is already there"),
        (["a", "--from", "missing.py"], "cannot be read"),
        (["a", "--tf", "2.16.1"], "Name a script with --from"),
        (["a", "--from", "a.py", "--tf", "two"], "is not a release"),
        (["a", "--match", "("], "is not a regular expression"),
        (["a", "--timeout", "0"], "above 0"),
        (["a", "--scenarios", "a.py"], "is not a folder"),
    ],
)
def test_bad_input_writes_nothing(tmp_path, arguments, words):
    (tmp_path / "scenarios" / "old-one").mkdir(parents=True)
    (tmp_path / "a.py").touch()
    before = set(tmp_path.rglob("*"))
    done = harness("new", *arguments, cwd=tmp_path)
    assert (done.code, set(tmp_path.rglob("*"))) == (2, before)
    assert words in done.err
