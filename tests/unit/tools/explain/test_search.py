"""Logs as people paste them. Those in tests/logs/ are real, with the machine's paths replaced."""

import io
import json
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.tools.explain import log_text
from harness.tools.explain.answer import answer_for
from harness.tools.explain.search import search, symptoms_in
from tests.driver import ROOT

LOGS = ROOT / "tests" / "logs"
CLEAN = sorted(LOGS.glob("clean/*.log"))
FAILING = sorted(set(LOGS.glob("*/*.log")) - set(CLEAN))
SYMPTOMS = symptoms_in(None)

S3 = "UnimplementedError: File system scheme 's3' not implemented (file: 's3://a/b')\n"
END = "W local_rendezvous.cc:404] Local rendezvous is aborting with status: OUT_OF_RANGE: End of sequence\n"  # noqa: E501


def findings(log):
    data = log if isinstance(log, bytes) else log.encode()
    return search(log_text.decoded(io.BytesIO(data), "log"), SYMPTOMS)


def named(log):
    scenarios = [hit.sought.scenario for hit in findings(log).hits]
    return [scenario.name for scenario in scenarios if not scenario.harmless]


def unknown_error(log):
    return answer_for(findings(log), None).unknown_error


def cut(text, width):
    lines = text.splitlines()
    return [line[at : at + width] for line in lines for at in range(0, len(line), width)]


def each_line(form, lines):
    return "".join(form.format(line) + "\n" for line in lines)


def by_words(text, width):
    return [part for line in text.splitlines() for part in textwrap.wrap(line, width)]


def coloured(text, escape):
    return text.replace(": ", f"{escape}[0m: ").replace(" not ", f" {escape}[1;31mnot ")


PASTES = {
    "as it is": lambda text: text,
    "coloured": lambda text: coloured(text, "\x1b"),
    "colours spelt out": lambda text: coloured(text, "^["),
    "colours without the escape": lambda text: coloured(text, ""),
    "after a progress bar": lambda text: each_line("\b\b\r 3/9 [=>.] 1s{}", text.splitlines()),
    "cut by a terminal": lambda text: each_line("{}", map(str.rstrip, cut(text, 37))),
    "wrapped by words": lambda text: each_line("    {}", by_words(text, 40)),
    "in CI": lambda text: each_line("2025-03-01T12:00:00.1234567Z {}", cut(text, 61)),
    "in Compose": lambda text: each_line("trainer-1  | {}", by_words(text, 50)),
    "in docker build": lambda text: each_line("#12 3.456 {}", by_words(text, 50)),
    "from a Ray worker": lambda text: each_line("(Trainer pid=71) {}", by_words(text, 50)),
    "from pytest": lambda text: each_line("E       {}", by_words(text, 50)),
    "quoted twice": lambda text: each_line("> > {}", by_words(text, 50)),
    "in a box": lambda text: each_line("\u2502 {:<50} \u2502", by_words(text, 50)),
    "in a notebook file": lambda text: json.dumps(coloured(text, "\x1b").split("\n"), indent=1),
    "from a word processor": lambda text: text.replace("'", "\u2019").replace(" ", "\xa0"),
    "on Windows": lambda text: text.replace("/home/user/", "C:\\Users\\Zo\xe9\\").encode(
        "cp1252", "replace"
    ),
    "from PowerShell": lambda text: each_line("{}\r", cut(text, 119)).encode("utf-16"),
    "in UTF-16 without a mark": lambda text: text.encode("utf-16-be"),
    "appended by PowerShell": lambda text: b"start\n" + text.encode("utf-16-le"),
}


@pytest.mark.parametrize("paste", PASTES)
def test_each_real_failure_is_named_first(paste):
    first = {file: named(PASTES[paste](file.read_text("utf-8")))[:1] for file in FAILING}
    assert first
    assert first == {file: [file.parent.name] for file in FAILING}


@pytest.mark.parametrize("paste", PASTES)
def test_a_clean_run_names_nothing(paste):
    assert CLEAN
    assert [file for file in CLEAN if named(PASTES[paste](file.read_text("utf-8")))] == []


@pytest.mark.parametrize(
    ("scheme", "scenarios"),
    [
        ("gs", ["gs-scheme"]),
        ("s3", ["s3-scheme"]),
        ("[local]", ["tpu-local-checkpoint"]),
        ("hdfs", []),
        ("s3a", []),
        ("gsx", []),
    ],
)
def test_near_misses_stay_apart(scheme, scenarios):
    assert named(S3.replace("'s3'", f"'{scheme}'")) == scenarios


def test_what_ends_a_program_comes_before_what_it_printed():
    assert named(END + S3) == named(S3 + END) == ["s3-scheme", "end-of-sequence"]


def test_the_longer_message_comes_first():
    longer = "ValueError: A KerasTensor cannot be used as input to a TensorFlow function.\n"
    assert named(S3 + longer) == named(longer + S3) == ["keras3-symbolic-tensor", "s3-scheme"]


def test_a_known_warning_does_not_explain_an_unknown_error():
    assert unknown_error(END + "KeyError: 'label'\n") == "KeyError: 'label'"
    assert unknown_error(END) is None
    assert unknown_error(END + S3) is None


@pytest.mark.parametrize(
    "line",
    [
        '    raise ValueError("{}")',
        '    139             "{}. "',
        '--> 138         raise ValueError(f"{}")',
        '    [139](file:///c%3A/keras_tensor.py:139)     "{}"',
    ],
)
def test_source_code_in_a_traceback_is_not_a_symptom(line):
    message = "A KerasTensor cannot be used as input to a TensorFlow function"
    assert named(line.format(message)) == []
    assert named(f"{line.format(message)}\nValueError: {message}") == ["keras3-symbolic-tensor"]


def test_halves_of_two_distant_messages_are_not_joined():
    first, second = "Executor start aborting", "You must feed a value for placeholder"
    assert named(f"{first}\n{second}") == ["executor-start-aborting"]
    assert named(first + "\nanother line" * 40 + second) == []


@given(st.integers(1, 200), st.sampled_from(["\n", "\r\n", "\r"]))
def test_a_message_is_found_wherever_the_chunks_end(size, ending):
    log = each_line("{}", cut(coloured(S3, "\x1b"), 500)).replace(" scheme", "\nscheme")
    log = log.replace("\n", ending)
    chunks = [log[at : at + size] for at in range(0, len(log), size)]
    assert [hit.sought.scenario.name for hit in search(chunks, SYMPTOMS).hits] == ["s3-scheme"]


@pytest.mark.parametrize("short_by", range(0, 70, 7))
def test_a_message_is_found_across_pieces_of_one_endless_line(short_by):
    log = (
        "." * (2 * log_text.PIECE - short_by) + coloured(S3, "\x1b").strip() + "." * log_text.PIECE
    )
    assert named(log) == ["s3-scheme"]


def test_lines_are_numbered_as_an_editor_numbers_them():
    (hit,) = findings("1/2\r2/2\r\n" * 200_000 + S3).hits
    assert (hit.line, hit.text) == (200_001, S3.strip())


@pytest.mark.parametrize(
    ("log", "releases"),
    [
        ("TensorFlow version: 2.16.1", ["2.16.1"]),
        ("### TensorFlow version\n\ntf2.10", ["2.10"]),
        ("TF version 2.4.0.", ["2.4.0"]),
        ("tf.__version__ = 1.15.5", ["1.15.5"]),
        ("tensorflow-cpu==2.9.1\ntensorflow-io==0.26.0", ["2.9.1"]),
        ("tensorflow            2.15.0\ntensorflow-estimator  2.14.0", ["2.15.0"]),
        ("C:\\Lib\\site-packages\\tensorflow_intel-2.12.0.dist-info", ["2.12.0"]),
        ("Uninstalling tensorflow-2.4.1:\nSuccessfully installed a-1 tensorflow-2.6.0", ["2.6.0"]),
        ("tensorflow==2.9.1\ntensorflow==2.10.0", ["2.9.1", "2.10.0"]),
        ("I use tf 2.19 on Colab", ["2.19"]),
        ("### TensorFlow version\n\ntf.2.13.0", ["2.13.0"]),
        ("conda create -n a tensorflow=2.17.1", ["2.17.1"]),
        ("TensorFlow version (use command below): v2.2.0-rc2-77-gaad398b5e9 2.2.0-rc3", ["2.2.0"]),
        ("v2.16.1-0-g5bc9d26649c 2.16.1", ["2.16.1"]),
        ("v1.12.1-9392-gf3c7314d83 1.15.0-rc0", ["1.15.0"]),
        ("### TensorFlow version\n\n2.20.0-dev0+selfbuilt", ["2.20.0"]),
        ("**TensorFlow version**: 1.8", ["1.8"]),
        ("TensorFlow version: 2.16\ntensorflow==2.16.1", ["2.16.1"]),
        ("No matching distribution found for tensorflow==1.15.0", []),
        ("This version of TensorFlow Probability requires TensorFlow version >= 2.18", []),
        ("/home/me/envs/tf2.4/lib/python3.8, utf 2.1", []),
        ("It will be removed in TensorFlow 2.0.", []),
        ("tensorflow>=2.1.0 types-tensorflow==2.12.0 tensorflow-datasets==2.1.0", []),
    ],
)
def test_the_release_is_read_only_where_the_log_states_it(log, releases):
    assert list(map(str, findings(log).releases)) == releases


@pytest.mark.parametrize("before", ["raise ValueError(", '    "It went wrong. "'])
def test_the_source_that_pytest_quotes_is_no_error(before):
    message = "File not found: filepath="
    assert named(f"E       ValueError: {message}a.keras\n") == ["model-path"]
    assert named(f'        {before}\n            f"{message}{{filepath}}. "\n') == []
