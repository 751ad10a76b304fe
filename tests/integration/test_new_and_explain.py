"""From a user's failing script to a scenario, and from a real log back to that scenario."""

from packaging.version import Version

from harness.engine.config.affected_releases import cases_in_role
from harness.engine.config.catalogue import load_catalogue
from harness.engine.config.scenario import Conditions
from harness.outcomes import Role
from tests.driver import harness, harness_json, x86_only
from tests.unit.tools.explain.told import told

pytestmark = x86_only


def named(cell, *flags):
    done = harness_json("explain", *flags, stdin=cell["logs"][0]["log"].encode())
    return [match["scenario"] for match in done.json["matches"] if not match["harmless"]]


def test_a_measured_scenario_holds_and_explains_its_own_log(tmp_path, local):
    script = tmp_path / "bad.py"
    script.write_text("import tensorflow as tf\n\ntf.reshape(tf.ones([6]), [4])\n")
    team = ["--scenarios", tmp_path / "team"]
    where = ["--tf", "2.16.1", "--backend", local]

    made = harness("new", "bad-reshape", "--from", script, *team, *where)
    assert made.code == 0, made
    case = load_catalogue(tmp_path / "team")["bad-reshape"].cases["reproduce"]
    (expected,) = case.expectations(Version("2.16.1"), Conditions())
    assert (expected.outcome, expected.symptom) == ("fail", "exception")

    ran = harness_json("run", "bad-reshape", *team, *where)
    assert (ran.code, ran.only["symptom"]) == (0, "exception"), ran

    assert named(ran.only, *team) == ["bad-reshape"]
    assert named(ran.only) == ["reshape-size"]


def test_a_shipped_failure_is_explained_and_its_workaround_is_clean(local):
    ran = harness_json("run", "keras3-weights-name", "--tf", "2.16.1", "--backend", local)
    assert ran.code == 0, ran
    assert named(ran.cells["checkpoint-name"]) == ["keras3-weights-name"]
    assert named(ran.cells["weights-name"]) == []


def test_a_scripts_known_failure_is_named_under_the_grid(tmp_path, local):
    (script := tmp_path / "upload.py").write_text(
        "import tensorflow as tf\ntf.io.gfile.exists('s3://a/b')\n"
    )
    done = harness("run", script, "--tf", "2.16.1", "--backend", local)
    assert done.code == 1 and "upload on 2.16.1 matches s3-scheme" in done.out, done


def test_a_look_alike_is_never_named_for_certain(local):
    catalogue = load_catalogue(None)
    alikes = [
        f"{scenario.name}/{name}"
        for scenario in catalogue.values()
        for name in cases_in_role(scenario, Role.LOOK_ALIKE)
    ]
    ran = harness_json("run", *alikes, "--tf", "2.16.1", "--backend", local)
    assert ran.code == 0, ran
    shown = [cell for cell in ran.json["results"] if cell["symptom"]]
    assert len(shown) > len(alikes) / 2
    for cell in shown:
        matches = told(cell["logs"][0]["log"]).matches
        assert cell["scenario"] not in [each.scenario for each in matches if not each.settle]
