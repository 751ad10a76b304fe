"""A file and a log are read alike, however they were saved."""

import io
import subprocess
import sys

import pytest

from harness.errors import UsageError
from harness.files import read_text
from harness.tools.explain.log_text import PIECE, decoded, plain

WESTERN = [
    "six==1.16.0\n",
    "title: Zo\xeb\u2019s caf\xe9 \u2013 {a: 1}\n",
    "a: b\n" * 60_000 + "\xe9 x\n",
]
ANY = [
    *WESTERN,
    "# \u65e5\u672c\u8a9e \U0001f600\nnumpy==1.26.4\n",
    "\u2502 \x1b[1m3/9\b\b \u2501\n",
    '<?xml version="1.0" encoding="koi8-r"?><meta charset="gbk">\xe9\n',
]
SAVED = [
    *((text, "cp1252") for text in WESTERN),
    *((text, encoding) for text in ANY for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32")),
]


def as_log(data):
    return "".join(decoded(io.BytesIO(data), "log")).replace("\0", "").removeprefix("\ufeff")


@pytest.mark.parametrize(("text", "encoding"), SAVED, ids=lambda value: ascii(value[:12]))
def test_a_file_and_a_log_give_the_same_text(tmp_path, text, encoding):
    (file := tmp_path / "file").write_bytes(text.encode(encoding))
    assert read_text(file, 4 * PIECE) == text
    assert as_log(file.read_bytes()) == text


@pytest.mark.parametrize("data", [b"", b"\xef\xbb\xbf"])
def test_an_empty_file_is_read_without_a_warning(tmp_path, caplog, data):
    (file := tmp_path / "file").write_bytes(data)
    assert (read_text(file), caplog.text) == ("", "")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("six\n".encode("utf-16-le"), "UTF-16 with no byte order mark"),
        ("caf\xe9\n".encode("utf-16-be"), "UTF-16 with no byte order mark"),
        (b"six\n" + "numpy\n".encode("utf-16-le"), "UTF-16 with no byte order mark"),
        ("six  # \u3002\n".encode("shift_jis"), "not in UTF-8, UTF-16 or Windows-1252"),
        ('<?xml encoding="shift_jis"?>\u3002'.encode("shift_jis"), "not in UTF-8"),
    ],
)
def test_a_file_in_a_rarer_form_is_refused_with_the_cause(tmp_path, data, cause):
    (file := tmp_path / "file").write_bytes(data)
    with pytest.raises(UsageError, match=f"file is .*{cause}.*Save it as UTF-8"):
        read_text(file)


@pytest.mark.parametrize("encoding", ["gbk", "cp1251"])
def test_a_comment_in_a_code_page_like_windows_1252_harms_nothing_else(tmp_path, encoding):
    (file := tmp_path / "file").write_bytes("six  # \u0434\u0430\nnumpy\n".encode(encoding))
    assert [line.partition("  #")[0] for line in read_text(file).splitlines()] == ["six", "numpy"]


def test_no_detector_has_a_say(tmp_path, monkeypatch):
    monkeypatch.setattr("bs4.dammit._chardet_dammit", lambda data: pytest.fail("It was asked."))
    assert as_log(b"\x81\x90 KeyError\n").endswith(" KeyError\n")


def test_the_shipped_files_are_read_without_the_decoder():
    code = "from harness.engine.config.catalogue import load_catalogue as load; load(None); "
    code += "import sys; sys.exit('bs4' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("shift", range(3))
def test_a_long_log_is_read_alike_wherever_its_pieces_end(encoding, shift):
    text = "." * shift + ("\u2501" * 99 + "\n") * 4000
    assert plain(as_log(text.encode(encoding))) == text


def test_a_log_that_is_ascii_for_long_may_go_on_in_utf_8():
    assert as_log(b"." * (PIECE - 1) + "\u2019s".encode() * 9).endswith("\u2019s")
    assert as_log(b"." * 2 * PIECE + "\u2019s".encode()).endswith("\u2019s")


def test_both_parts_of_a_log_that_powershell_appended_to_are_read():
    first, second = "KeyError: Zo\xeb\r\n" * 5, "second\r\n" * 99
    assert as_log(first.encode() + second.encode("utf-16-le")) == first + second
