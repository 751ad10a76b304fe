import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.engine.config.catalogue import load_scenario
from harness.engine.config.scenario import Expectation
from harness.errors import UsageError
from harness.tools.authoring.accept import revisions
from harness.tools.authoring.scenario_text import rewritten
from tests.driver import ROOT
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


def test_expectations_that_two_cases_share_are_left_alone(accepted):
    rules = "    expect: &both\n      - {outcome: pass}\n"
    rules += "  other: {role: control, summary: s, script: case.py, expect: *both}\n"
    with pytest.raises(UsageError, match=r"(?s)left alone.*since: 2.23, outcome: fail"):
        accepted(result("fail", "2.23.0"), rules=rules)


NEW = "{since: 2.23, outcome: fail}"
NEXT = """
  # About the next.
  next:
    role: control
    summary: 's'
    script: case.py
    env: {A: TRUE, B: 010, C: on, D: 2024-01-31}
# The end.
"""


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", f"    expect:\n      - {NEW}\n"),
        ("    fresh: yes  # Why.\n", f"    fresh: yes  # Why.\n    expect:\n      - {NEW}\n"),
        (
            "    expect: [{since: 2.0, outcome: pass}]\n",
            f"    expect: [{{since: 2.0, outcome: pass}}, {NEW}]\n",
        ),
        (
            "    Expect:  # Why.\n    - {outcome: pass}   # So far.\n",
            f"    Expect:  # Why.\n    - {{outcome: pass}}   # So far.\n    - {NEW}\n",
        ),
        (
            "    expect:\n      - since: 2.23  # New.\n        outcome: pass  # Seen.\n",
            "    expect:\n      - since: 2.23  # New.\n        outcome: fail  # Seen.\n",
        ),
        (
            "    expect:\n      - {outcome: pass}\n      # Later.\n"
            "      - {since: 3.0, outcome: pass}\n",
            f"    expect:\n      - {{outcome: pass}}\n      - {NEW}\n      # Later.\n"
            "      - {since: 3.0, outcome: pass}\n",
        ),
    ],
    ids=["none", "none, after a comment", "on one line", "not indented", "in lines", "between"],
)
@pytest.mark.parametrize("rest", ["", NEXT], ids=["last", "before another"])
def test_any_layout_changes_only_where_it_must(accepted, before, after, rest):
    assert accepted(result("fail", "2.23.0"), rules=before + rest) == after + rest


def test_a_single_rule_becomes_a_list(accepted):
    text = accepted(result("fail", "2.23.0"), rules="    expect: {outcome: pass}  # So.\n" + NEXT)
    assert f"- {NEW}" in text
    assert all(comment in text for comment in ("# So.", "# About the next.", "# The end."))


@pytest.mark.parametrize(
    "file", sorted(ROOT.glob("scenarios/*/scenario.yaml")), ids=lambda file: file.parent.name
)
def test_a_shipped_file_gains_a_line_for_each_case_and_loses_none(file):
    cases = load_scenario(file).cases
    rule = Expectation(since="9.9", outcome="pass")
    changes = {
        name: case.model_copy(update={"expect": (*case.expect, rule)})
        for name, case in cases.items()
    }
    line = "      - {since: 9.9, outcome: pass}\n"
    text = rewritten(file, changes)
    assert (text.count(line), text.replace(line, "")) == (len(cases), file.read_text("utf-8"))


def test_what_stands_before_the_document_and_a_wider_indent_are_kept(tmp_path):
    text = "# For an editor.\n---\ntitle: t\ncause: c\ncases:\n    a:\n        role: control\n"
    text += "        summary: s\n        expect:\n            - {outcome: pass}\n"
    (tmp_path / "a.py").touch()
    (file := tmp_path / "scenario.yaml").write_text(text)
    assert rewritten(file, load_scenario(file).cases) == text


LINES = [
    "    expect:",
    "      - {since: 2.0, outcome: pass}",
    "      - since: 2.10",
    "        outcome: fail",
    "        symptom: boom",
    "      - {since: 2.20, outcome: pass}",
    "  next:",
    "    role: control",
    "    summary: s",
    "    script: case.py",
]


@given(
    st.lists(
        st.sampled_from(["", "", "  # B{}", "\n      # L{}", "\n\n  # G{}"]),
        min_size=10,
        max_size=10,
    ),
    st.dictionaries(st.sampled_from([0, 5, 10, 11, 19, 20]), st.sampled_from(["pass", "fail"])),
)
def test_no_comment_is_lost_wherever_it_stands(tmp_path_factory, comments, measured):
    (folder := tmp_path_factory.mktemp("team") / "scenario").mkdir()
    (folder / "case.py").touch()
    rows = [line + comments[at].format(at) for at, line in enumerate(LINES)]
    (file := folder / "scenario.yaml").write_text(text := HEAD + "\n".join(rows) + "\n")
    results = [result(outcome, f"2.{minor}.0") for minor, outcome in measured.items()]
    for change in revisions(results, [load_scenario(file)]):
        change.write()
    assert sorted(re.findall(r"# \w+", file.read_text())) == sorted(re.findall(r"# \w+", text))
    assert list(revisions(results, [load_scenario(file)])) == []


def test_a_gpu_run_clears_unverified_for_the_release_that_it_measured(accepted):
    rules = "    expect:\n      - {outcome: pass}\n"
    rules += "      - {since: 2.16, device: gpu, outcome: fail, symptom: boom, unverified: true}\n"
    measured = result("fail", symptom="boom", device="gpu", variant="cuda12.3")
    assert accepted(measured, rules=rules).splitlines()[2:] == [
        "      - {since: 2.16, device: gpu, outcome: fail, symptom: boom}",
        "      - {since: 2.17, device: gpu, outcome: fail, symptom: boom, unverified: true}",
    ]


def test_a_rule_for_a_vendors_build_is_left_alone(accepted):
    rules = RULES + "      - {distribution: theirs, outcome: fail}\n"
    assert accepted(result("pass", "2.23.0"), rules=rules).splitlines()[-2:] == [
        "      - {since: 2.23, outcome: pass}",
        "      - {distribution: theirs, outcome: fail}",
    ]


def test_releases_that_were_not_measured_stay_so(accepted):
    rules = "    expect:\n      - {outcome: not-measured}\n"
    assert accepted(result("pass", "2.10.0"), rules=rules) == rules + (
        "      - {since: 2.10, outcome: pass}\n      - {since: 2.11, outcome: not-measured}\n"
    )
