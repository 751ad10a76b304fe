"""Run a step of the build's script in a container, on a kept copy of the tree."""

import codecs
import hashlib
import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import interrupts, logs, places
from harness.engine.backends.containers import ContainerGuest, create_container
from harness.engine.backends.daemon import Daemon
from harness.engine.backends.protocol import GUEST
from harness.engine.judging.masking import Mask
from harness.engine.planning.jobs import GUEST_FOLDER
from harness.errors import Fault
from harness.files import remove_tree
from harness.tools.build.plan import DISTDIR, BuildPlan
from harness.tools.build.toolchain import Toolchain

_SCRIPT = Path(__file__).with_name("build.sh")


class BuildFolder:
    """One for each tree. It is always at /work, since Bazel's cache depends on the path."""

    def __init__(self, tree: Path) -> None:
        digest = hashlib.sha256(bytes(tree.resolve())).hexdigest()
        self.folder = places.cache() / "builds" / "workspaces" / digest[:16]
        self.source = self.folder / "source"
        self.results = self.folder / "results"
        self.log = self.folder / "build.log"

    def prepare(self) -> None:
        """Nothing of an earlier build may pass for this one's result."""
        for name in ("results", "inputs"):
            remove_tree(self.folder / name)
        for name in ("results", "home", "source"):
            (self.folder / name).mkdir(parents=True, exist_ok=True)
        shutil.copytree(GUEST_FOLDER, self.folder / "inputs" / GUEST)
        shutil.copy(_SCRIPT, self.folder / "inputs")
        self.log.write_bytes(b"")


@dataclass(frozen=True)
class Builder:
    daemon: Daemon
    image: str
    toolchain: Toolchain
    workspace: BuildFolder
    plan: BuildPlan
    network: bool
    show: Callable[[str], None]

    def run(self, step: str, arguments: Sequence[str] = ()) -> None:
        guest = self._start(step, arguments)
        decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        try:
            with interrupts.stopped_by(guest.stop), self.workspace.log.open("ab") as log:
                for piece in _masked(guest.messages(), Mask(self.plan.secrets.values())):
                    log.write(piece)
                    self.show(logs.printable(decode(piece)))
        finally:
            troubles = guest.close()
        interrupts.check()
        if not (self.workspace.results / f"{step}.done").exists():
            said = logs.one_line(troubles)
            raise Fault(f"The {step} step failed. Its log is {self.workspace.log}. {said}".strip())

    def _start(self, step: str, arguments: Sequence[str]) -> ContainerGuest:
        """Under the guest's entry, which ends the compile if the harness is killed."""
        entry = [f"{self.toolchain.python}/bin/python", "-B", "-S", "-m", GUEST, "entry", "--"]
        container = create_container(
            self.daemon.client,
            self.image,
            [*entry, "bash", _SCRIPT.name, step, *arguments],
            read_only=self._read_only(),
            writable={"/work": self.workspace.folder},
            network=self.network,
            working_dir="/work/inputs",
            environment=self._variables() | self.plan.environment,
            **access(self.daemon.security_options),
        )
        return ContainerGuest(container)

    def _variables(self) -> dict[str, str]:
        tools = self.toolchain.tools
        clang = ("CC", "CLANG_COMPILER_PATH", "CLANG_CUDA_COMPILER_PATH")
        return {
            "HOME": "/work/home",
            "USER": "builder",  # Bazel needs a name, and the image does not know this user.
            "TOOLCHAIN": str(tools),
            "PYTHON_BIN_PATH": str(self.toolchain.python / "bin/python"),
            **{name: str(tools / "bin/clang") for name in clang if self.plan.clang},
        }

    def _read_only(self) -> dict[str, Path]:
        # The toolchain keeps its paths, which conda writes into its programs.
        read_only = {str(path): path for path in (self.toolchain.python, self.toolchain.tools)}
        read_only["/tree"] = self.plan.tree
        if self.plan.distdir:
            read_only[DISTDIR] = self.plan.distdir
        if self.plan.has_own_bazel:
            read_only["/own/bazel"] = Path(self.plan.bazel)
        return read_only


def access(security_options: Sequence[str]) -> dict[str, Any]:
    """The settings with which a container acts as the user, who must own what the build writes."""
    features = {option.removeprefix("name=").partition(",")[0] for option in security_options}
    settings: dict[str, Any] = {}
    if "rootless" in features:
        settings["user"] = "0:0"  # The engine maps the user to root, and their own id to another.
    elif sys.platform == "linux":
        settings["user"] = f"{os.getuid()}:{os.getgid()}"
    if "userns" in features:
        settings["userns_mode"] = "host"
    if "selinux" in features:
        settings["security"] = ["label=disable"]  # Relabelling would change the user's tree.
    return settings


def _masked(pieces: Iterator[bytes], mask: Mask) -> Iterator[bytes]:
    held = b""
    for piece in pieces:
        masked, held = mask.split(held + piece)
        yield masked
    yield mask.split(held, is_all=True)[0]
