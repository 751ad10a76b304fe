"""Source archives, as they are published and as they should not be."""

import io
import shutil
import stat
import sys
import tarfile
import zipfile

import pytest

from harness.errors import UsageError
from harness.tools.check_build.check import BuildQuestion, check_build
from harness.tools.check_build.source import archive as archives
from tests.unit.tools.check_build.trees import MINIATURE, miniature

with_links = pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TF_HARNESS_CACHE", str(tmp_path / "cache"))


def check(path, *flags):
    return check_build(BuildQuestion(str(path), bazel_flags=flags, platform="linux-x86_64"), print)


def pack(tmp_path, *extras):
    """The miniature, and after it each (name, type, link)."""
    with tarfile.open(path := tmp_path / "tree.tar", "w") as archive:
        archive.add(MINIATURE, "tree")
        for name, kind, link in extras:
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = kind, link
            archive.addfile(entry, io.BytesIO())
    return path


@pytest.mark.parametrize("top", ["tensorflow-2.16.1", "."])
@pytest.mark.parametrize("kind", ["gztar", "xztar", "zip"])
def test_an_archive_gets_the_answer_of_its_tree_and_leaves_nothing(tmp_path, kind, top):
    miniature(tmp_path / "all" / top)
    path = shutil.make_archive(tmp_path / "source", kind, tmp_path / "all")
    answer = check(path)
    assert (answer.kind, answer.target, answer.build.version) == ("source", path, "2.16.1")
    assert answer.capabilities["gs"].status == "yes"
    assert check(path, "--config=nogcp").capabilities["gs"].status == "no"
    assert not list((tmp_path / "cache").rglob("WORKSPACE"))


@with_links
def test_a_link_within_the_archive_is_followed_and_bazels_own_are_passed_over(tmp_path):
    path = pack(
        tmp_path,
        ("tree/bazel-bin", tarfile.SYMTYPE, "/elsewhere"),
        ("tree/.bazelrc.user", tarfile.SYMTYPE, "lean.rc"),
    )
    (tmp_path / "lean.rc").write_text("build --config=nogcp")
    with tarfile.open(path, "a") as archive:
        archive.add(tmp_path / "lean.rc", "tree/lean.rc")
    assert check(path).capabilities["gs"].status == "no"


@with_links
@pytest.mark.parametrize(
    "extras",
    [
        [("../../../../escaped", tarfile.REGTYPE, "")],
        [("/escaped", tarfile.REGTYPE, "")],
        [("tree/.bazelrc.user", tarfile.SYMTYPE, "../../escaped")],
        [("tree/.bazelrc.user", tarfile.LNKTYPE, "../escaped")],
        [("up", tarfile.SYMTYPE, "../../../.."), ("up/escaped", tarfile.SYMTYPE, "x")],
        [("up", tarfile.SYMTYPE, "../../../.."), ("up/escaped", tarfile.REGTYPE, "")],
        [("tree/pipe", tarfile.FIFOTYPE, "")],
    ],
)
def test_nothing_leads_out_of_an_archive(tmp_path, extras):
    with pytest.raises(UsageError, match=r"is refused|cannot be unpacked"):
        check(pack(tmp_path, *extras))
    assert not [path for path in tmp_path.rglob("*") if path.name == "escaped"]


@with_links
def test_a_link_in_a_zip_is_followed_unless_it_leads_out(tmp_path):
    def linking_to(target):
        tree = miniature(tmp_path / "tree", {"lean.rc": "build --config=nogcp"})
        path = shutil.make_archive(tmp_path / "source", "zip", tree)
        link = zipfile.ZipInfo(".bazelrc.user")
        link.external_attr = stat.S_IFLNK << 16
        with zipfile.ZipFile(path, "a") as archive:
            archive.writestr(link, target)
        return path

    assert check(linking_to("lean.rc")).capabilities["gs"].status == "no"
    with pytest.raises(UsageError, match="leads out of the archive"):
        check(linking_to("../lean.rc"))


@pytest.mark.parametrize("limit", ["MOST_BYTES", "MOST_FILES"])
def test_an_archive_past_a_limit_is_refused(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(archives, limit, 5)
    with pytest.raises(UsageError, match="past the limit"):
        check(pack(tmp_path))


def test_an_archive_that_is_cut_between_two_files_gives_no_answer(tmp_path):
    path = pack(tmp_path, ("tree/.bazelrc.user", tarfile.REGTYPE, ""))
    with tarfile.open(path) as archive:
        last = archive.getmembers()[-1].offset
    path.write_bytes(path.read_bytes()[:last])
    with pytest.raises(UsageError, match="cut short"):
        check(path)


def test_an_archive_of_something_else_is_named_as_that(tmp_path):
    path = shutil.make_archive(tmp_path / "other", "gztar", MINIATURE / "tensorflow/core")
    with pytest.raises(UsageError, match="holds no TensorFlow source tree"):
        check(path)
