"""The local backend: the guest is a process of this machine, run as the user."""

import contextlib
import functools
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

from harness import guest, interrupts
from harness.engine.backends import mounts, wine
from harness.engine.backends.gpus import link_driver
from harness.engine.backends.invocation import Invocation
from harness.engine.backends.protocol import Launch, Setting
from harness.engine.config.column import Recipe
from harness.engine.config.platforms import Platform, host_platform
from harness.engine.environments import folders
from harness.engine.environments.cache import ensure_installed
from harness.errors import Fault

# Without these, Python cannot start on Windows or start another program.
_WINDOWS_NEEDS = ("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT")


class Local:
    name = "local"
    install = staticmethod(ensure_installed)

    def __init__(self) -> None:
        self._wine_template: Path | None = None
        self._of_data = functools.cache(mounts.of_data)

    @property
    def platform(self) -> Platform:
        return host_platform()

    def is_isolated(self) -> bool:
        return can_isolate()

    def obstacle(self, recipe: Recipe) -> str | None:
        if recipe.container_image:
            return "an `image` needs the Docker backend"
        if recipe.target is self.platform:
            return None
        if not wine.is_emulated(recipe.target):
            return f"this machine cannot run {recipe.target}"
        return None if wine.program() else "Windows builds need Wine on Linux x86_64, or Windows"

    def prepare(self, recipe: Recipe) -> Setting:
        if not wine.is_emulated(recipe.target):
            return Setting()
        self._wine_template = self._wine_template or wine.template_prefix(wine.program() or "wine")
        return Setting(emulation="wine")

    def keeps_environments(self) -> bool:
        return False

    def start(self, launch: Launch) -> "LocalGuest":
        return LocalGuest(*self._invocation(launch), launch.inputs)

    def attach(self, launch: Launch) -> int:
        command, variables = self._invocation(launch)
        terminal = {name: os.environ[name] for name in ("TERM",) if name in os.environ}
        return interrupts.hand_over(command, env=variables | terminal, cwd=launch.inputs)

    def _invocation(self, launch: Launch) -> tuple[list[str], dict[str, str]]:
        view = Invocation(
            launch,
            prefix=str(launch.environment.folder),
            inputs=str(launch.inputs),
            work=str(launch.folder),
            wine=wine.program() if wine.is_emulated(launch.recipe.target) else None,
            wine_template=str(self._wine_template),
            data=str(launch.data),
            driver=link_driver(launch.folder) if launch.gpu else None,
        )
        variables = view.variables()
        if sys.platform == "win32":
            command = view.supervisor_command()
            variables |= {name: os.environ[name] for name in _WINDOWS_NEEDS if name in os.environ}
            variables["PATH"] += f";{os.environ['SYSTEMROOT']}\\System32"
        else:
            options = self._isolation(launch, view, variables) if can_isolate() else []
            command = view.entry_command(sys.executable, *options)
        return command, variables

    def _isolation(self, launch: Launch, view: Invocation, variables: dict[str, str]) -> list[str]:
        # The entry is run by our own Python, and goes on needing its library.
        needed = [launch.folder, launch.environment.folder, Path(sys.base_prefix)]
        needed += mounts.named_in([*variables.values(), *launch.values])
        if as_is := launch.recipe.as_is:
            needed += mounts.of_python(as_is.found)
        if view.driver:
            needed += Path(view.driver).iterdir()
        if launch.data:
            needed += self._of_data(launch.data)
        if view.wine and self._wine_template:
            needed += [Path(view.wine), self._wine_template]
        if launch.gpu:
            _make_gpu_devices()
        options = ["--isolate", f"--confine={launch.folder}"]
        options += [f"--show={entry}" for entry in mounts.entries_holding(needed)]
        if launch.network:
            options.append("--keep-network")
        return options + [f"--overlay={target}={name}" for target, name in launch.overlays.items()]


@functools.cache
def _make_gpu_devices() -> None:
    """After a boot CUDA makes /dev/nvidia-uvm on first use, which a confined case cannot do."""
    if not os.path.exists("/dev/nvidia-uvm") and (program := shutil.which("nvidia-modprobe")):
        interrupts.run([program, "--unified-memory", "--create-nvidia-device-file=0"])


@functools.cache
def can_isolate() -> bool:
    """Whether a guest can be cut off from the network, and from writing outside its folder."""
    if sys.platform != "linux":
        return False
    program = "import sys, namespaces as n; n.isolate(); n.confine(sys.argv[1], sys.argv[2:])"
    folder = Path(guest.__file__).parent
    with folders.temporary() as own:
        shown = mounts.entries_holding([folder, own, Path(sys.base_prefix)])
        attempt = [sys.executable, "-B", "-S", "-c", program, str(own), *shown]
        return subprocess.run(attempt, cwd=folder, capture_output=True).returncode == 0


class LocalGuest:
    def __init__(self, command: list[str], variables: dict[str, str], folder: Path) -> None:
        # Out of reach of the terminal's Ctrl-C, which would otherwise read as a failing case.
        try:
            self._process = subprocess.Popen(
                command,
                cwd=folder,
                env=variables,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                bufsize=0,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        except OSError as error:
            raise Fault(f"{command[0]} cannot be started: {error.strerror}") from error
        self._troubles = b""
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def messages(self) -> Iterator[bytes]:
        while self._process.stdout and (data := self._process.stdout.read(1 << 20)):
            yield data

    def stop(self) -> None:
        self._process.terminate()

    def close(self) -> str:
        self.stop()
        for pipe in (self._process.stdin, self._process.stdout):
            if pipe:
                pipe.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(timeout=30)
        self._process.kill()
        self._listener.join(timeout=5)
        return self._troubles.decode("utf-8", "replace")

    def _listen(self) -> None:
        if pipe := self._process.stderr:
            with pipe:
                while data := pipe.read(4096):
                    self._troubles = (self._troubles + data)[-4096:]
