"""What a build runs with: a Bazel, a Python and a Clang, in a container, on a copy of the tree."""

import codecs
import hashlib
import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from packaging.version import Version

from harness import interrupts, logs, places
from harness.engine.backends.containers import ContainerGuest, create_container
from harness.engine.backends.docker import Docker
from harness.engine.backends.protocol import GUEST
from harness.engine.config.platforms import Platform
from harness.engine.environments.tags import minor_of
from harness.engine.judging.masking import Mask
from harness.engine.planning.jobs import GUEST_FOLDER
from harness.errors import Fault, Unavailable
from harness.files import remove_tree
from harness.tools.build.plan import DISTDIR, BuildPlan
from harness.tools.check_build.source import conda_tools
from harness.tools.check_build.source.conda_tools import ANY_PYTHON, ToolFolder, first_offered
from harness.tools.check_build.source.tree import accepted_bazels

_SCRIPT = Path(__file__).with_name("build.sh")
_ANY_BAZEL = "TF_IGNORE_MAX_BAZEL_VERSION"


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


class Builder:
    """Runs the steps of the build's script. Making one installs the toolchain."""

    def __init__(self, plan: BuildPlan, engine: Docker, image: str) -> None:
        self._plan = plan
        self._daemon = engine.daemon
        self._image = image
        # Two folders, because an old Python and a later Bazel need different versions of OpenSSL.
        self._tools = _tools(plan, engine.platform).ensure()
        self._python = _python(plan, engine.platform).ensure()
        self._workspace = BuildFolder(plan.tree)

    def run(self, show: Callable[[str], None], step: str, *arguments: str) -> None:
        request = self._plan.request
        mask = Mask(request.variables[name] for name in request.secrets)
        guest = self._start(step, arguments)
        decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        try:
            with interrupts.stopped_by(guest.stop), self._workspace.log.open("ab") as log:
                for piece in _masked(guest.messages(), mask):
                    log.write(piece)
                    show(logs.printable(decode(piece)))
        finally:
            troubles = guest.close()
        interrupts.check()
        if not (self._workspace.results / f"{step}.done").exists():
            failed = f"The {step} step failed. Its log is {self._workspace.log}."
            raise Fault(f"{failed} {logs.one_line(troubles)}".strip())

    def _start(self, step: str, arguments: Sequence[str]) -> ContainerGuest:
        """Under the guest's entry, which ends the compile if the harness is killed."""
        entry = [f"{self._python}/bin/python", "-B", "-S", "-m", GUEST, "entry", "--"]
        container = create_container(
            self._daemon.client,
            self._image,
            [*entry, "bash", _SCRIPT.name, step, *arguments],
            read_only=self._read_only(),
            writable={"/work": self._workspace.folder},
            network=not self._plan.request.offline,
            working_dir="/work/inputs",
            environment=self._variables() | self._plan.environment,
            **access(self._daemon.security_options),
        )
        return ContainerGuest(container)

    def _variables(self) -> dict[str, str]:
        clang = ("CC", "CLANG_COMPILER_PATH", "CLANG_CUDA_COMPILER_PATH")
        return {
            "HOME": "/work/home",
            "USER": "builder",  # Bazel needs a name, and the image does not know this user.
            "TOOLCHAIN": str(self._tools),
            "PYTHON_BIN_PATH": str(self._python / "bin/python"),
            **{name: str(self._tools / "bin/clang") for name in clang if self._plan.clang},
        }

    def _read_only(self) -> dict[str, Path]:
        # The toolchain keeps its paths, which conda writes into its programs.
        read_only = {str(path): path for path in (self._python, self._tools)}
        read_only["/tree"] = self._plan.tree
        if distdir := self._plan.request.distdir:
            read_only[DISTDIR] = distdir
        if self._plan.has_own_bazel:
            read_only["/own/bazel"] = Path(self._plan.bazel)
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


def prove_toolchain(plan: BuildPlan, platform: Platform, show: Callable[[str, str], None]) -> None:
    """Show the version that each part resolves to. Then raise for all that cannot be had."""
    obstacles = [_refusal_by_configure(plan)]
    for prefix, shown, explain in (
        (_python(plan, platform), ("python", "numpy"), _no_python),
        (_tools(plan, platform), ("bazel", "clang"), _no_tools),
    ):
        try:
            versions = prefix.versions()
        except Unavailable:
            obstacles.append(explain(plan, platform))
        except Fault as fault:
            obstacles.append(str(fault))
        else:
            for name in shown:
                if name in versions:
                    show(name, versions[name])
    if any(obstacles):
        raise Fault(" ".join(dict.fromkeys(filter(None, obstacles))))


def _python(plan: BuildPlan, platform: Platform) -> ToolFolder:
    return ToolFolder(platform, plan.python, (), plan.packages, plan.packages_as_of)


def _tools(plan: BuildPlan, platform: Platform) -> ToolFolder:
    tools = [] if plan.has_own_bazel else [f"bazel =={plan.bazel}"]
    tools += [f"{name} {plan.clang}.*" for name in ("clang", "clangxx", "lld") if plan.clang]
    return ToolFolder(platform, ANY_PYTHON, tuple(tools))


def _refusal_by_configure(plan: BuildPlan) -> str | None:
    if plan.has_own_bazel:
        return None
    oldest, newest = accepted_bazels(plan.tree)
    version = conda_tools.bazel_release(plan.bazel)
    if oldest and version < Version(oldest):
        return f"The tree's configure refuses Bazel {plan.bazel}: it takes {oldest} or newer."
    if newest and version > Version(newest) and _ANY_BAZEL not in plan.environment:
        return (
            f"The tree's configure refuses Bazel {plan.bazel}: it takes up to {newest}, unless "
            f"--env {_ANY_BAZEL}=1 is given."
        )
    return None


def _no_python(plan: BuildPlan, platform: Platform) -> str:
    minor = minor_of(plan.python)
    nearest = [f"3.{each}" for each in (minor, minor + 1, minor - 1, minor + 2)]
    other = first_offered("python", (f"{each}.*" for each in nearest), platform)
    way = f"Give --python {other.rpartition('.')[0]}." if other else "Choose one with --python."
    return f"conda-forge has no Python {plan.python} for {platform}. {way}"


def _no_tools(plan: BuildPlan, platform: Platform) -> str:
    if not plan.has_own_bazel and not first_offered("bazel", [f"=={plan.bazel}"], platform):
        return conda_tools.why_no_bazel(plan.tree, plan.bazel, platform)
    return (
        f"conda-forge cannot install Clang {plan.clang} with Bazel {plan.bazel} for {platform}. "
        "Give --env TF_NEED_CLANG=0 for the image's GCC."
    )
