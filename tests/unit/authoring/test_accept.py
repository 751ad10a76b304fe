import pytest

from harness.authoring.accept import revisions
from harness.config.catalogue import load_scenario
from harness.errors import UsageError
from tests.samples import result

HEAD = """# About it.
title: t
cause: c
symptoms: {boom: {exception: Boom}}
cases:
  case:
    role: control
    summary: >-
      Folded.
"""
RULES = """    expect:
      # The first.
      - {since: 2.0, outcome: pass}  # Seen twice.
      - {since: 2.20, outcome: fail, symptom: boom}  # The return.
"""


@pytest.fixture
def accepted(tmp_path):
    def accept(*results, rules=RULES):
        (folder := tmp_path / "scenario").mkdir()
        (folder / "case.py").write_text("")
        (file := folder / "scenario.yaml").write_text(HEAD + rules)
        for revision in revisions(results, [load_scenario(file)]):
            file.write_text(revision.after)
        load_scenario(file)
        return file.read_text().removeprefix(HEAD)

    return accept


def test_a_new_release_adds_one_line(accepted):
    assert accepted(result("pass", "2.23.0")) == RULES + "      - {since: 2.23, outcome: pass}\n"


def test_releases_that_were_not_run_keep_their_expectation(accepted):
    lines = accepted(result("fail", "2.10.0", symptom="boom")).splitlines()
    assert lines[3:5] == [
        "      - {since: 2.10, outcome: fail, symptom: boom}",
        "      - {since: 2.11, outcome: pass}",
    ]


def test_the_comment_of_a_rule_that_goes_is_kept(accepted):
    text = accepted(*(result("pass", f"2.{minor}.0") for minor in (20, 21, 22)))
    assert "boom" not in text
    assert all(comment in text for comment in ("# The first.", "# Seen twice.", "# The return."))


def test_another_platform_gets_a_rule_of_its_own(accepted):
    text = accepted(result("pass", "2.22.0", platform="macos-arm64"))
    assert text == RULES + "      - {since: 2.22, platform: macos-arm64, outcome: pass}\n"


def test_a_case_without_expectations_gains_them(accepted):
    assert (
        accepted(result("pass", "2.22.0"), rules="")
        == "    expect:\n      - {since: 2.22, outcome: pass}\n"
    )


@pytest.mark.parametrize(
    "doubt", [{"flaky": True}, {"phase": "environment"}, {"variant": "deps-latest"}]
)
def test_a_doubtful_result_is_not_taken(accepted, doubt):
    assert accepted(result("fail", "2.10.0", **doubt)) == RULES


def test_a_layout_that_cannot_be_edited_is_left_alone(accepted):
    with pytest.raises(UsageError, match="It should be"):
        accepted(result("fail", "2.23.0"), rules="    expect: [{outcome: pass}]\n")
