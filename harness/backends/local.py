"""The local backend: the guest is a process of this machine, run as the user."""

import contextlib
import functools
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

from harness import guest, interrupts
from harness.backends import invocation, wine
from harness.backends.gpus import host_gpus
from harness.backends.protocol import Launch, Setting
from harness.config.column import Recipe
from harness.config.platforms import Platform, host_platform
from harness.errors import Fault

# Without these, Python cannot start on Windows or start another program.
_WINDOWS_NEEDS = ("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT")


class Local:
    name = "local"

    def __init__(self) -> None:
        self._wine_template: Path | None = None

    @property
    def platform(self) -> Platform:
        return host_platform()

    def gpus(self) -> list[str]:
        return host_gpus()

    def is_isolated(self) -> bool:
        return can_isolate()

    def obstacle(self, recipe: Recipe) -> str | None:
        if recipe.container_image:
            return "an `image` needs the Docker backend"
        if recipe.target is self.platform:
            return None
        if wine.is_emulated(recipe.target):
            return (
                None if wine.program() else "Windows builds need Wine on Linux x86_64, or Windows"
            )
        return f"this machine cannot run {recipe.target}"

    def prepare(self, recipe: Recipe) -> Setting:
        if not wine.is_emulated(recipe.target):
            return Setting()
        self._wine_template = self._wine_template or wine.template_prefix(wine.program() or "wine")
        return Setting(emulation="wine")

    def start(self, launch: Launch) -> "LocalGuest":
        return LocalGuest(*self._invocation(launch), launch.inputs)

    def attach(self, launch: Launch) -> int:
        command, variables = self._invocation(launch)
        terminal = {name: os.environ[name] for name in ("TERM",) if name in os.environ}
        return interrupts.hand_over(command, env=variables | terminal, cwd=launch.inputs)

    def _invocation(self, launch: Launch) -> tuple[list[str], dict[str, str]]:
        view = invocation.View(
            prefix=str(launch.environment.folder),
            inputs=str(launch.inputs),
            work=str(launch.folder),
            gpu=launch.gpu,
            wine=wine.program() if wine.is_emulated(launch.environment.platform) else None,
            wine_template=str(self._wine_template),
            data=str(launch.data) if launch.data else None,
        )
        variables = invocation.variables(launch, view)
        if sys.platform == "win32":
            command = invocation.supervisor_command(launch, view)
            variables |= {name: os.environ[name] for name in _WINDOWS_NEEDS if name in os.environ}
            variables["PATH"] += f";{os.environ['SYSTEMROOT']}\\System32"
        else:
            options = ["--isolate"] * can_isolate() + ["--keep-network"] * launch.network
            # The prefix of a Python that is used as it stands may be as wide as a home.
            holds_work = launch.folder.is_relative_to(view.prefix)
            guarded = (None if holds_work else view.prefix, view.data)
            options += [f"--read-only={folder}" for folder in guarded if folder]
            options += [f"--overlay={target}={name}" for target, name in launch.overlays.items()]
            command = invocation.entry_command(launch, view, sys.executable, *options)
        return command, variables


@functools.cache
def can_isolate() -> bool:
    attempt = [sys.executable, "-B", "-S", "-c", "import namespaces; namespaces.isolate()"]
    folder = Path(guest.__file__).parent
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
