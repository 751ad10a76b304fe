"""A made-up machine: a Debian system in namespaces of its own, with no network but a loopback."""

import contextlib
import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness.engine.config.platforms import Platform, host_platform
from harness.engine.environments import folders
from harness.files import remove_tree
from tests.driver import ROOT
from tests.integration.misbehaving import wait_until

KEPT = ROOT / ".nox" / "hosts"
"""What the rigs download, for their next run."""

_BASICS = ("base-files", "coreutils", "dash", "iproute2", "mount")
_NAMESPACES = ("--net", "--mount", "--pid", "--ipc", "--uts")
_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"


def skip_unless_machines_can_be_made():
    if host_platform() is not Platform.LINUX_X86_64 or os.getuid():
        pytest.skip("a made-up machine needs root on Linux x86_64")
    for program in ("mmdebstrap", "unshare", "nsenter"):
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
    if subprocess.run(["unshare", *_NAMESPACES, "--fork", "true"], capture_output=True).returncode:
        pytest.skip("this system allows no new namespaces")
    if "overlay" not in Path("/proc/filesystems").read_text().split():
        pytest.skip("this system has no overlay file system")


def kept(name, contents, build):
    """A folder that `build` fills once, and again when `contents` change."""
    folder = KEPT / f"{name}-{hashlib.sha256(repr(contents).encode()).hexdigest()[:8]}"

    def fill(damaged):
        folder.mkdir()
        build(folder)

    folders.ensure(folder, fill)
    return folder


def debian(suite, *packages):
    """The files of those packages and of what they need. None of their scripts is run."""
    wanted = (*_BASICS, *packages)

    def extract(folder):
        mmdebstrap(suite, folder, "--variant=extract", f"--include={','.join(wanted)}")

    return kept(suite, wanted, extract)


def mmdebstrap(suite, target, *options):
    """From the mirror that this machine's apt uses, and with apt's settings for reaching it."""
    ask = ["apt-get", "indextargets", "--format=$(REPO_URI)", "Label: Debian"]
    mirror = output(*ask).split()[:1]
    settings = re.findall(r"(?mi)^Acquire::(?:Check-|https?::).*", output("apt-config", "dump"))
    output(
        "mmdebstrap", *(f"--aptopt={each}" for each in settings), *options, suite, target, *mirror
    )


def output(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@contextlib.contextmanager
def open_folder():
    """Unlike pytest's, any user can reach it, and its name leaves room for a socket's."""
    folder = Path(tempfile.mkdtemp(prefix="host-"))
    try:
        folder.chmod(0o755)
        yield folder
    finally:
        remove_tree(folder)


@dataclass(frozen=True)
class Machine:
    first_process: int
    state: Path
    stack: contextlib.ExitStack

    @property
    def disk(self):
        """What the machine calls /disk. It does not know the folder by this name."""
        return self.state / "disk"

    def inside(self, **variables):
        """A prefix that runs a command on the machine, with none of our variables."""
        variables = {"PATH": _PATH, "HOME": "/root"} | variables
        settings = (f"{name}={value}" for name, value in variables.items())
        return [*self._enter(*_NAMESPACES), "/usr/bin/env", "--ignore-environment", *settings]

    def on_its_network(self):
        """A prefix that runs a program of ours on the machine's loopback, until it ends."""
        return self._enter("--net", "--pid")

    def serve(self, *command, until):
        """Start a server, and wait for the words that it prints when it is ready."""
        with tempfile.NamedTemporaryFile(dir=self.state, suffix=".log", delete=False) as file:
            process = subprocess.Popen(
                list(map(str, command)), stdin=subprocess.DEVNULL, stdout=file, stderr=file
            )
        self.stack.callback(process.wait, timeout=60)
        log = Path(file.name)
        wait_until(lambda: until in log.read_text() or process.poll() is not None, seconds=120)
        assert process.poll() is None, log.read_text()
        return log

    def _enter(self, *namespaces):
        return ["nsenter", f"--target={self.first_process}", *namespaces]


@contextlib.contextmanager
def running_machine(system, shared=()):
    """Of our files it sees only the `shared` folders."""
    with open_folder() as state, contextlib.ExitStack() as servers:
        command = ["unshare", *_NAMESPACES, "--kill-child", "sh"]
        command += [Path(__file__).with_name("enter.sh"), system, state, *shared]
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={"PATH": _PATH}
        ) as holder:
            assert holder.stdout.readline() == b"ready\n"
            yield Machine(int(output("pgrep", "--parent", holder.pid)), state, servers)
