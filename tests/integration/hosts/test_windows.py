"""The harness itself as a Windows program, on Windows' Python under Wine 10."""

import contextlib
import sys
from xml.etree import ElementTree

import pytest

from harness.engine.config.platforms import Platform
from harness.engine.environments import conda
from harness.engine.environments.lock import Lock
from tests.driver import ROOT
from tests.integration.hosts.installing import PYTHON, InstalledHarness, install_harness
from tests.integration.hosts.machines import debian, kept, output, running_machine
from tests.integration.hosts.mirror import fill_channel, fill_index

pytestmark = pytest.mark.slow

WINDOWS = Platform.WINDOWS_X86_64
WINE = "/usr/lib/wine/wine64"
ZLIB = "/usr/x86_64-w64-mingw32/lib/zlib1.dll"
PORT = 8000


def mirror():
    """For TensorFlow 1.2.1, and for the Python that `doctor` looks for."""
    lock = Lock.model_validate_json((ROOT / "locks" / "1.2.1-windows-x86_64.json").read_bytes())

    def fill(folder):
        fill_index(folder / "simple", lock.packages)
        fill_channel(folder / "conda", {*lock.conda, *conda.solve(PYTHON, (), WINDOWS)})

    return kept("mirror", lock.digest, fill)


@contextlib.contextmanager
def harness_on_windows(home):
    python = install_harness(WINDOWS, home / "python")
    (python.parent / "ucrtbase.dll").unlink()  # Windows itself would use its own too.
    with running_machine(debian("trixie", "wine64"), [home]) as machine:
        server = [sys.executable, "-u", "-m", "http.server", "--bind=127.0.0.1", PORT]
        machine.serve(
            *machine.on_its_network(), *server, f"--directory={mirror()}", until="Serving"
        )
        inside = machine.inside(
            LANG="C.UTF-8",
            WINEPREFIX="/disk/wine",
            WINEDEBUG="-all",
            WINEDLLOVERRIDES="mscoree,mshtml,winedbg.exe=",
            UV_DEFAULT_INDEX=f"http://127.0.0.1:{PORT}/simple",
            TF_HARNESS_CONDA_MIRROR=f"http://127.0.0.1:{PORT}/conda",
            COLUMNS="200",
        )
        assert output(*inside, WINE, "--version").startswith("wine-10.")
        # Wine needs this library, which a script of its package would have put in place.
        output(*inside, "install", "-D", ZLIB, "/disk/wine/drive_c/windows/system32/zlib1.dll")
        output(*inside, WINE, "winecfg", "-v", "win10")
        yield InstalledHarness([*inside, "env", f"--chdir={home}", WINE, python], home)


def test_the_harness_runs_a_release_and_reports_on_windows(home):
    with harness_on_windows(home) as harness:
        doctor = harness("doctor")
        assert doctor.code == 0 and "windows-x86_64" in doctor.out, doctor

        cases = ["long-checkpoint-path/saver", "long-checkpoint-path/saver-shallow"]
        done = harness.with_json("run", *cases, "--tf", "1.2.1")
        assert {
            name: (cell["outcome"], cell["symptom"], cell["platform"], cell["emulation"])
            for name, cell in done.cells.items()
        } == {
            "saver": ("fail", "path-too-long", "windows-x86_64", None),
            "saver-shallow": ("pass", None, "windows-x86_64", None),
        }, done
        assert done.code == 0, done

        files = ["--html", "r.html", "--markdown", "r.md", "--junit", "r.xml"]
        assert harness.with_json("report", *files).cells == done.cells
    assert ElementTree.parse(home / "r.xml").getroot().get("tests") == "2"
    for name in ("r.html", "r.md"):
        assert "saver-shallow" in (home / name).read_text("utf-8")
