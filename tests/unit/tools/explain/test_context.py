"""When a match is certain, when it is only possible, and when it is none."""

import pytest

from harness.errors import UsageError
from harness.tools.explain.search import symptoms_in
from tests.driver import harness, harness_json
from tests.unit.tools.explain.told import told

SCENARIO = """title: The widget jams
cause: It is stuck.
symptoms:
  jam:
    exception: widget jammed
    {context}
cases:
  show: {{role: reproduction, trigger: reported, summary: Turn it, script: case.py}}
"""
JAM = "RuntimeError: widget jammed\n"
WRITE = "NotFoundError: Failed to create a NewWriteableFile: {} : The system cannot find the path"
DECODE = "AttributeError: 'str' object has no attribute 'decode'\n"
NOTICE = "I port.cc:153] oneDNN custom operations are on. You may see slightly different results\n"


def frame(file):
    return f'Traceback (most recent call last):\n  File "{file}", line 3, in load\n    f()\n'


@pytest.fixture
def catalogue(tmp_path):
    def write(context, encode=str.encode):
        (tmp_path / "widget").mkdir(exist_ok=True)
        (tmp_path / "widget" / "case.py").touch()
        (tmp_path / "widget/scenario.yaml").write_bytes(encode(SCENARIO.format(context=context)))
        return tmp_path

    return write


def certainties(log, release=None, folder=None):
    return {each.scenario: each.certainty for each in told(log, release, folder).matches}


@pytest.mark.parametrize(
    ("context", "log", "release", "certainty"),
    [
        ("", JAM, None, "certain"),
        ("requires: {frames: gears.py}", frame("/a/gears.py") + JAM, None, "certain"),
        ("requires: {frames: gears.py}", JAM, None, "possible"),
        ("requires: {frames: gears.py}", frame("/a/mine.py") + JAM, None, None),
        ("requires: {frames: gears.py}", frame("gears.py") + frame("mine.py") + JAM, None, None),
        ("excludes: {frames: mine.py}", frame("mine.py") + JAM, None, None),
        ("excludes: {frames: mine.py}", JAM, None, "certain"),
        ("requires: {text: sand}", JAM + "sand in it", None, "certain"),
        ("requires: {text: sand}", frame("mine.py") + JAM, None, "possible"),
        ("requires: {text: sand}", JAM + "." * 9000 + "\nsand\n" + JAM, None, "certain"),
        ("requires: {platform: windows}", frame("C:\\a.py") + JAM, None, "certain"),
        ("requires: {platform: windows}", frame("/home/a/a.py") + JAM, None, None),
        ("requires: {platform: [macos, linux]}", JAM, None, "possible"),
        ("excludes: {platform: macos}", frame("/Users/a/a.py") + JAM, None, None),
        ("requires: {release: '>=2.16'}", JAM, "2.16.0rc0", "certain"),
        ("requires: {release: '>=2.16'}", JAM, None, "possible"),
        ("requires: {release: '>=2.16'}", JAM, "2.15", "possible"),
        ("excludes: {release: '<2'}", JAM, "1.15.5", "possible"),
        ("excludes: {release: '<2'}", JAM, None, "certain"),
        ("requires: {check: Look inside.}", frame("gears.py") + JAM, "2.16", "possible"),
    ],
)
def test_context_decides_how_sure_a_match_is(catalogue, context, log, release, certainty):
    assert certainties(log, release, catalogue(context)).get("widget") == certainty


@pytest.mark.parametrize(
    ("path", "certainty"),
    [
        ("C:\\" + "deep\\" * 60, "certain"),
        ("out\\model", "possible"),
        ("C:\\out", None),
        ("", None),
    ],
)
def test_only_a_long_path_is_too_long(path, certainty):
    assert certainties(WRITE.format(path)).get("long-checkpoint-path") == certainty


def test_a_possible_match_is_worded_so_and_says_what_would_settle_it():
    done = harness_json("explain", stdin=DECODE.encode())
    (match,) = done.json["matches"]
    assert (done.code, match["certainty"]) == (0, "possible")
    assert done.out.startswith("Possibly h5py-3")
    assert "To settle it  It is this if" in done.out


def test_a_match_that_the_release_rules_out_says_that():
    (match,) = told("ValueError: decay is deprecated in the new Keras optimizer", "2.8").matches
    assert (match.certainty, match.release_affected) == ("possible", False)
    assert "Your release rules it out" in match.settle


def test_a_harmless_notice_is_an_answer_only_where_nothing_else_is_asked():
    assert harness("explain", stdin=NOTICE.encode()).code == 0
    done = harness_json("explain", stdin=f"{NOTICE}KeyError: 'x'\n".encode())
    assert (done.code, done.json["matches"], done.json["unknown_error"]) == (3, [], "KeyError: 'x'")
    assert [each["scenario"] for each in done.json["notices"]] == ["onednn-notice"]


def test_a_message_may_have_lost_its_backticks():
    log = "ImportError: keras.optimizers.legacy is not supported in Keras 3."
    assert certainties(log) == {"legacy-optimizers": "certain"}


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-8-sig"),
        lambda text: (
            text.replace("  jam:", "  a: {log: b}\n\n  jam:").replace("\n", "\r\n").encode()
        ),
        lambda text: text.replace("symptoms", "Symptoms").encode(),
        lambda text: text.replace("exception", "Exception").encode(),
        lambda text: (
            text.replace("widget jammed", "*m").replace("It is stuck.", "&m jammed").encode()
        ),
    ],
)
def test_a_scenario_is_found_however_its_file_is_written(catalogue, encode):
    assert certainties(JAM, None, catalogue("", encode)) == {"widget": "certain"}


@pytest.mark.parametrize(
    ("context", "words"),
    [
        ("requires: {platform: windws}", "unknown platform 'windws'"),
        ("requires: {release: new}", "not a range of releases"),
        ("excludes: {check: Look.}", "unknown key 'check'"),
        ("requires: {}", "give at least one of"),
        ("requires: {text: '.*'}", "matches empty text"),
    ],
)
def test_a_wrong_context_is_refused_with_its_line(catalogue, context, words):
    with pytest.raises(UsageError, match=f"scenario.yaml:6: .*{words}"):
        told(JAM, None, catalogue(context))


def test_a_misspelt_symptom_is_refused_whatever_the_log(catalogue):
    with pytest.raises(UsageError, match="unknown key 'exeption'"):
        symptoms_in(catalogue("", lambda text: text.replace("exception", "exeption").encode()))


def test_skimming_finds_every_pattern_of_the_shipped_catalogue():
    symptoms = symptoms_in(None)
    assert [each.finder.pattern for each in symptoms] == [
        each.declared.pattern for each in symptoms
    ]
    scenarios = {each.scenario.name: each.scenario for each in symptoms}.values()
    assert len(symptoms) == sum(
        bool(symptom.pattern) for each in scenarios for symptom in each.symptoms.values()
    )
