import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.engine.judging import output
from harness.engine.judging.output import Scanner
from harness.logs import parse_line, printable


def scan(pieces, pattern="End of séquence"):
    scanner = Scanner({"it": pattern})
    for piece in pieces:
        scanner.feed(piece)
    return scanner.finish()


@pytest.mark.parametrize(
    ("line", "level"),
    [
        ("2024-06-14 14:08:00.703161: W file.cc:404] text", "warning"),
        ("3/3 [===] - 1ms/step2024-06-14 14:08:00.703161: I a/b.cc:4] text", "info"),
        ("E0000 00:00:1718373.5    17 file.cc:404] text", "error"),
        ("W0622 12:00:00.000123 1400 deprecation.py:5] text", "warning"),
        ("WARNING:tensorflow:text", "warning"),
        ("WARNING: All log messages before absl::InitializeLog() is called", None),
        ("/a/b.py:12: DeprecationWarning: text", "warning"),
        ("Exception in thread Thread-1:", "error"),
        ("3/3 [===] - 1ms/stepWARNING:absl:text", "warning"),
        ("Error in atexit._run_exitfuncs:", "error"),
        ("Exception ignored in atexit callback: <function f at 0x7f>", "error"),
        ("Exception ignored in: <function A.__del__ at 0x7f>", "error"),
        ("NO_WARNING: loss 0.3", None),
        ("TRAIN ERROR: 0.03", None),
        ("ERROR: 0.03", None),
        ("test ERROR:mse:0.03", None),
        ("Exception ignored, going on", None),
        ("Exception in thread pool was handled", None),
    ],
)
def test_each_kind_of_log_line_has_its_level(line, level):
    assert getattr(parse_line(line), "level", None) == level


@given(st.binary(max_size=80), st.lists(st.integers(0, 150), max_size=6))
def test_a_symptom_is_found_wherever_the_stream_is_cut(noise, cuts):
    data = noise + "\nI0000 00:00:1.5 7 a.cc:1] End of \x1b[1mséquence\x1b[0m".encode()
    edges = [0, *sorted(cuts), 1000]
    pieces = [data[edges[at] : edges[at + 1]] for at in range(len(edges) - 1)]
    assert scan(pieces).matched["it"].level == "info"


@pytest.mark.parametrize("filler", [b"x" * 65535 + b"\n", b"x" * 65536], ids=["lines", "one line"])
def test_a_symptom_in_the_part_that_is_not_kept_is_still_found(filler):
    found = scan([*[filler] * 40, "End of séquence".encode(), *[filler] * 40])
    assert "End of séquence" in found.matched["it"].line
    assert "End of" not in found.log
    assert len(found.log) < output.HEAD + output.TAIL + 100


def test_a_pattern_never_matches_across_lines():
    assert not scan([b"End\nof\n"], r"End\sof").matched


def test_a_pattern_that_runs_too_long_is_reported(monkeypatch):
    monkeypatch.setattr(output, "PATTERN_SECONDS", 0.05)
    assert scan([b"a" * 5000 + b"!\n"], r"(a|aa)+$").too_slow == "it"


@given(st.text())
def test_printable_text_holds_no_control_character(text):
    assert all(character in "\n\t" or character >= " " for character in printable(text))


@given(
    st.text("0123456789/[]=- .>%msEpoch", max_size=60),
    st.sampled_from(["2024-06-14 14:08:00.703161: {} a.cc:4] ", "{}0000 00:00:17.5   17 a.cc:4] "]),
    st.sampled_from("IWEF"),
    st.text(max_size=60),
)
def test_a_line_keeps_its_level_whatever_stands_around_it(progress, prefix, letter, text):
    line = parse_line(f"{progress}{prefix.format(letter)}said {text}")
    assert (line.level[0].upper(), line.text) == (letter, f"said {text}".strip())


@pytest.mark.parametrize(
    ("pattern", "last", "taken"),
    [
        (r"loss: ([\d.]+)", "loss: 0.25", "0.25"),
        (r"loss: ([\d.]+)", "the loss is nan", "0.5"),
        (r"loss: ([\d.]+)", "loss: nan", "loss: nan"),
        (r"loss: (\d+\.\d+)", "loss: -inf", "loss: -inf"),
        (r"loss: ([\d.]+)", "loss: -0.25", "loss: -0.25"),
        (r"loss: ([\d.]+)", "loss: 1.5e+03", "loss: 1.5e+03"),
        (r"loss: ([\d.]+)", "loss: 1,250", "loss: 1,250"),
        (r"loss: (\S+)", "loss: 1.5e+03", "1.5e+03"),
        (r"loss: (\d+)", "loss: 2.75", "2.75"),
        (r"([\d.]+) ms/step", "train: 2 s/step", "train: 2 s/step"),
        (r"([\d.]+) ms/step", "train: 2s/step", "train: 2s/step"),
        (r"([\d.]+) ms/step", "train: 1e+03 ms/step", "train: 1e+03 ms/step"),
        (r"([\d.]+) ms", "in all 2 s", "900"),
    ],
)
def test_a_metric_does_not_pass_over_a_last_line_that_its_pattern_misfits(pattern, last, taken):
    lines = [b"loss: 0.5, 900 ms/step\n", f"{last}\n".encode(), b"done\n"]
    for pieces in (lines, [b"".join(lines)]):
        scanner = Scanner({}, numbers={"it": pattern})
        for piece in pieces:
            scanner.feed(piece)
        assert scanner.finish().numbers == {"it": taken}
