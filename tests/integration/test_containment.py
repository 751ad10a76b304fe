"""What a case can change in the local backend, and when `auto` refuses to use that backend."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

import pytest

from harness import places
from harness.engine.backends.mounts import entries_holding
from tests.driver import environment, harness, harness_json, program
from tests.integration.misbehaving import QUICKEST

# It prints what became of each thing that it tried.
TRIALS = """
import ctypes, json, multiprocessing, os, subprocess, sys
mine, name = sys.argv[1:]

def write(folder):
    with open(os.path.join(folder, name), "w") as file:
        file.write("written")

def remount():
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.mount(None, os.path.join(mine, "a disk").encode(), None, 0x1020, None):
        raise OSError(ctypes.get_errno(), "")

trials = {
    "own": lambda: write(os.path.join(mine, "own")),
    "tmp": lambda: write("/tmp"),
    "shm": lambda: (write("/dev/shm"), multiprocessing.Lock()),
    "devices": lambda: (open("/dev/null", "w").write("x"), os.openpty()),
    "thread name": lambda: open("/proc/self/comm", "w").close(),
    "read": lambda: open(os.path.join(mine, "kept")).read(),
    "inputs": lambda: write("."),
    "outside": lambda: write(mine),
    "remove": lambda: os.unlink(os.path.join(mine, "kept")),
    "submount": lambda: write(os.path.join(mine, "a disk")),
    "link": lambda: os.link(os.path.join(mine, "kept"), os.path.join(mine, "own", "linked")),
    "remount": remount,
}
ended = {}
for what, trial in trials.items():
    try:
        trial()
        ended[what] = "done"
    except OSError as error:
        ended[what] = os.strerror(error.errno)
print(json.dumps(ended))
"""
READ_ONLY = "Read-only file system"


@pytest.mark.parametrize("user", [0, 1000], ids=["root", "ordinary"])
def test_a_guest_writes_only_to_its_own_folders(tmp_path, local, user):
    for folder in ("own/in", "a disk"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "kept").write_text("kept")
    name, unshare = uuid.uuid4().hex, program("unshare")
    mounting = 'mount -t tmpfs -o nosuid,nodev none "$0" && exec "$@"'
    command = [unshare, "--map-root-user", "--mount", "sh", "-c", mounting, tmp_path / "a disk"]
    command += [unshare, f"--map-user={user}", f"--map-group={user}"] if user else []
    command += [sys.executable, "-m", "harness.guest", "entry", "--isolate", "--attached"]
    shown = entries_holding([tmp_path, Path(sys.executable), Path(sys.base_prefix)])
    command += [f"--confine={tmp_path / 'own'}", *(f"--show={entry}" for entry in shown)]
    command += ["--", sys.executable, "-c", TRIALS, tmp_path, name]
    printed = subprocess.check_output(command, cwd=tmp_path / "own/in", env=environment())
    assert json.loads(printed) == {
        **dict.fromkeys(("own", "tmp", "shm", "devices", "thread name", "read"), "done"),
        **dict.fromkeys(("inputs", "outside", "remove", "submount"), READ_ONLY),
        "link": "Invalid cross-device link",
        "remount": "Operation not permitted",
    }
    assert (tmp_path / "own" / name).read_text() == "written"
    assert not any(os.path.exists(f"{folder}/{name}") for folder in ("/tmp", "/dev/shm"))


def test_a_script_reads_what_it_was_given_under_tmp_and_can_damage_none_of_it(tmp_path, local):
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as linked,
        tempfile.TemporaryDirectory(dir="/tmp") as taken,
    ):
        Path(linked, "rows").write_text("rows")
        (data := tmp_path / "data").mkdir()
        (data / "link").symlink_to(linked)
        (folder := tmp_path / "script").mkdir()
        (folder / "train.py").write_text(
            "import os, sys\n"
            "assert open(os.environ['TF_HARNESS_DATA'] + '/link/rows').read() == 'rows'\n"
            f"os.mkdir({taken!r})\n"
            f"for place in sys.prefix, {str(places.cache())!r}, {linked!r}, {str(folder)!r}:\n"
            "    assert os.path.isdir(place) and not os.access(place, os.W_OK), place\n"
        )
        run = ["run", folder / "train.py", "--tf", QUICKEST, "--backend", "local", "--data", data]
        done = harness_json(*run)
    assert (done.only["outcome"], done.only["read_only"]) == ("pass", True), done


def test_with_a_dead_engine_a_script_is_refused_and_deletes_nothing(tmp_path):
    (precious := tmp_path / "precious").mkdir()
    (folder := tmp_path / "script").mkdir()
    (folder / "tidy.py").write_text(f"import shutil\nshutil.rmtree({str(precious)!r})\n")
    with socket.socket(socket.AF_UNIX) as dead:
        dead.bind(str(tmp_path / "s"))
    done = harness("run", folder / "tidy.py", "--tf", QUICKEST, DOCKER_HOST=f"unix://{tmp_path}/s")
    assert (done.code, done.out, len(done.err.splitlines())) == (2, "", 1), done
    assert "no Docker engine answers (DOCKER_HOST is set)" in done.err
    assert "--backend local" in done.err and precious.is_dir()
