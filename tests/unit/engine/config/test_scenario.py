import ast

import pytest
from packaging.version import Version

from harness.engine.config.catalogue import load_scenario
from harness.engine.config.platforms import Device, Platform
from harness.engine.config.scenario import Conditions
from harness.errors import UsageError
from tests.driver import ROOT

HEAD = "title: t\ncause: c\nsymptoms: {boom: {exception: Boom}}\ncases:\n  one:\n"
HEAD += "    role: control\n    summary: s\n"


@pytest.fixture
def case(tmp_path):
    def load(*rules, more=""):
        (tmp_path / "one.py").write_text("")
        expect = (
            "    expect:\n" + "".join(f"      - {{{rule}}}\n" for rule in rules) if rules else ""
        )
        (tmp_path / "scenario.yaml").write_text(HEAD + expect + more)
        return load_scenario(tmp_path / "scenario.yaml").cases["one"]

    return load


def test_the_newest_and_most_specific_expectation_holds(case):
    loaded = case(
        "since: 2.2, outcome: pass",
        "since: 2.10, outcome: fail, symptom: boom",
        "since: 2.3, platform: windows-x86_64, outcome: warn, symptom: boom",
        "emulation: wine, outcome: skip, reason: r",
    )

    def outcome(version, platform="linux-x86_64", wine=False):
        where = Conditions(Platform(platform), Device.CPU, wine)
        found = loaded.expectation(Version(version), where)
        return found and found.outcome

    assert [outcome(each) for each in ("2.1.0", "2.9.3", "2.10.0rc0", "3.0.0.dev1")] == [
        None,
        "pass",
        "fail",
        "fail",
    ]
    assert [outcome(each, "windows-x86_64") for each in ("2.2.0", "2.16.1")] == ["pass", "warn"]
    assert outcome("2.16.1", "windows-x86_64", wine=True) == "skip"


@pytest.mark.parametrize(
    ("rules", "more", "message"),
    [
        (["outcome: fail, symptom: bom"], "", r":9: unknown symptom 'bom'. Did you mean 'boom'"),
        (["outcome: skip"], "", "needs a `reason`"),
        (["outcome: error"], "", "cannot be expected"),
        (["outcome: warn"], "", "needs the `symptom`"),
        (["since: 2.1, outcome: pass", "since: 2.1.0, outcome: fail"], "", ":10: an earlier"),
        ([], "    script: ../one.py\n", ":8: .*outside the scenario's folder"),
        ([], "    script: on.py\n", "Did you mean 'one.py'"),
        ([], "    needs: gcs\n", "unknown service"),
        ([], "    inputs: one\n", "no case without inputs"),
    ],
)
def test_a_wrong_case_gets_its_line_and_cause(case, rules, more, message):
    with pytest.raises(UsageError, match=message):
        case(*rules, more=more)


@pytest.mark.parametrize(
    "script",
    [*ROOT.glob("scenarios/*/*.py"), *ROOT.glob("harness/guest/*.py")],
    ids=lambda path: f"{path.parent.name}/{path.name}",
)
def test_what_runs_beside_tensorflow_suits_python_3_6_and_needs_no_harness(script):
    tree = ast.parse(script.read_bytes(), feature_version=(3, 6))
    imports = [
        ast.unparse(node)
        for node in ast.walk(tree)
        if isinstance(node, ast.Import | ast.ImportFrom)
    ]
    assert not [line for line in imports if " harness" in line or "annotations" in line]
