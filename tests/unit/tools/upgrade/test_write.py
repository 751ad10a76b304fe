"""`--write` over a project's own list changes only what must change."""

import codecs
import stat

import pytest

from harness.engine.environments.index import Index
from harness.engine.environments.lock import MovedPin
from tests.unit.fakes import LONG_AGO, failure

BEFORE = """\
# GPU servers need the gpu build, café
--prefer-binary
tensorflow-gpu == 2.30.0  # not 2.30.0rc1 \t
pywin32==227 ; sys_platform == "win32"  # laptops

Num_Py[a] \\
  >=1.0, <1.1 ; python_version >= "3"
num-py==0.9 ; sys_platform == "darwin"
# num-py==1.0
six==1.16.0
absl-py"""
AFTER = BEFORE.replace("== 2.30.0", "==2.32.0").replace(">=1.0, <1.1", "==2.0")


@pytest.fixture
def moving(team, monkeypatch):
    """Its locks follow the release, as if the pins had given way. The GPU name ends at 2.32."""
    world = team.world
    versions = {"num-py": "2.0", "six": "1.16.0", "absl-py": "3"}
    monkeypatch.setattr(world, "_version_for", lambda line: ("unrelated", "1"))
    for name, version in versions.items():
        team.has(name, version)
    wheels = [("tensorflow_gpu-2.32.0-cp311-none-linux_x86_64.whl", LONG_AGO, False)]
    monkeypatch.setattr(
        Index, "_rows", lambda _, name: wheels if name == "tensorflow-gpu" else world.rows(name)
    )
    return team


@pytest.mark.parametrize(
    ("mark", "encoding", "end"),
    [
        (b"", "utf-8", "\n"),
        (codecs.BOM_UTF8, "utf-8", "\r\n"),
        (codecs.BOM_UTF16_LE, "utf-16-le", "\r\n"),
        (codecs.BOM_UTF16_BE, "utf-16-be", "\n"),
        (b"", "cp1252", "\r\n"),
    ],
)
def test_all_but_the_versions_that_move_stays_byte_for_byte(moving, mark, encoding, end):
    file = moving.world.folder / "requirements.txt"
    file.write_bytes(mark + BEFORE.replace("\n", end).encode(encoding))
    file.chmod(0o640)
    done = moving.upgrade("--to 2.32.0 --write requirements.txt")
    assert (done.code, done.json["left_to_change"]) == (0, []), done
    assert file.read_bytes() == mark + AFTER.replace("\n", end).encode(encoding)
    assert stat.S_IMODE(file.stat().st_mode) == 0o640


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("tensorflow-gpu==2.30.0\n", "tensorflow==2.33.0\n"),
        ("tensorflow[and-cuda]>=2.30  # any\n", "tensorflow[and-cuda]==2.33.0  # any\n"),
        ("tensorflow # any\n", "tensorflow==2.33.0 # any\n"),
        ("six", "six\ntensorflow==2.33.0\n"),
    ],
)
def test_the_file_ends_up_asking_for_a_release_that_passed_and_exists(moving, before, after):
    file = moving.world.write("requirements.txt", before)
    moving.breaks("t.py::b", 34)
    moving.upgrade("--from 2.30.0 --to 2.35.0 --write requirements.txt")
    assert file.read_text() == after


def test_a_remedy_is_added_at_the_end(team):
    team.has("tensorboard", "1", until=32)
    lacks = failure("ModuleNotFoundError: No module named 'tensorboard'", raised_in="tensorboard")
    team.breaks("t.py::b", 32, lacks, unless=lambda started: "tensorboard" in started.packages)
    team.upgrade("--to 2.32.0 --write requirements.txt")
    written = (team.world.folder / "requirements.txt").read_text()
    assert written == "tensorflow==2.32.0\ntensorboard==9\n"


def test_what_it_cannot_change_is_said(moving):
    file = moving.world.write("requirements.txt", "-r base.txt\ntensorflow==2.30.0\n")
    base = moving.world.write("base.txt", "num-py==1.0\n")
    left_out = MovedPin(name="old", before="==1", after=None, reason="it cannot be built")
    moving.world.moved["2.32.0"] = (left_out,)
    done = moving.upgrade("--to 2.32.0 --write requirements.txt")
    assert file.read_text() == "-r base.txt\ntensorflow==2.32.0\n"
    assert base.read_text() == "num-py==1.0\n"
    assert "num-py==1.0 is declared, change it to 2.0." in done.out
    assert "The tests passed without old==1: it cannot be built." in done.out


@pytest.mark.parametrize(
    ("line", "name", "said"),
    [
        (f"six==1.16.0 \\\n  --hash=sha256:{'0' * 64}", "requirements.txt", "has hashes"),
        ("--extra-index-url https://corp.invalid/simple", "new.txt", "the public index"),
        ("mine @ git+https://corp.invalid/mine.git", "new.txt", "the public index"),
    ],
)
def test_a_file_that_would_be_wrong_is_refused_before_anything_runs(team, line, name, said):
    file = team.world.write("requirements.txt", text := f"tensorflow==2.30.0\n{line}\n")
    done = team.upgrade(f"--write {name}")
    assert (done.code, team.world.site.started, file.read_text()) == (2, [], text)
    assert said in done.err and not (team.world.folder / "new.txt").exists()
