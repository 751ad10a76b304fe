"""A file and a log are read alike, however they were saved."""

import io

import pytest

from harness.files import read_text
from harness.tools.explain.pasted import PIECE, decoded

WESTERN = [
    "six==1.16.0\n",
    "title: Zo\xeb\u2019s caf\xe9 \u2013 {a: 1}\n",
    "a: b\n" * 60_000 + "\xe9 x\n",
]
ANY = [
    *WESTERN,
    "# \u65e5\u672c\u8a9e \U0001f600\nnumpy==1.26.4\n",
    "\u2502 \x1b[1m3/9\b\b \u2501\n",
    "",
]
SAVED = [
    *((text, "cp1252") for text in WESTERN),
    *((text, encoding) for text in ANY for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32")),
]


def as_log(data):
    return "".join(decoded(io.BytesIO(data), "log")).replace("\0", "")


@pytest.mark.parametrize(("text", "encoding"), SAVED, ids=lambda value: ascii(value[:12]))
def test_a_file_and_a_log_give_the_same_text(tmp_path, text, encoding):
    (file := tmp_path / "file").write_bytes(text.encode(encoding))
    assert read_text(file, 4 * PIECE) == text
    assert as_log(file.read_bytes()) == text


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", ANY[:4], ids=lambda value: ascii(value[:12]))
def test_a_file_in_utf_16_needs_no_mark(tmp_path, text, encoding):
    (file := tmp_path / "file").write_bytes(text.encode(encoding))
    assert read_text(file) == as_log(file.read_bytes()) == text


@pytest.mark.parametrize("encoding", ["shift_jis", "gbk", "cp1251"])
def test_a_comment_in_another_code_page_harms_nothing_else(tmp_path, encoding):
    (file := tmp_path / "file").write_bytes("six  # \u0434\u0430\nnumpy\n".encode(encoding))
    assert [line.partition("  #")[0] for line in read_text(file).splitlines()] == ["six", "numpy"]


def test_a_log_that_is_ascii_for_long_may_go_on_in_utf_8():
    assert as_log(b"." * (PIECE - 1) + "\u2019s".encode() * 9).endswith("\u2019s")
    assert as_log(b"." * 2 * PIECE + "\u2019s".encode()).endswith("\u2019s")


def test_both_parts_of_a_log_that_powershell_appended_to_are_read():
    first, second = "KeyError: Zo\xeb\r\n" * 5, "second\r\n" * 99
    assert as_log(first.encode() + second.encode("utf-16-le")) == first + second
