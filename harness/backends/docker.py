"""The Docker backend: each batch gets a container, with its environment mounted read-only."""

import contextlib
import functools
import hashlib
import os
import shutil
import sys
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from docker.models.containers import Container
from docker.types import DeviceRequest

from harness import interrupts, places
from harness.backends import data_links, invocation, wine
from harness.backends.containers import LOW_PORTS, ContainerGuest, commit_image, create_container
from harness.backends.engine import ENGINE_ERRORS, LABEL, asking_engine, connect
from harness.backends.gpus import host_gpus
from harness.backends.images import Images
from harness.backends.protocol import Launch, Setting
from harness.config.column import Recipe
from harness.config.platforms import Platform, parse_platform
from harness.environments import scratch
from harness.errors import Fault

NOBODY = "65534:65534"
PROCESS_LIMIT = 1024
PROCESSES_PER_CORE = 32  # Threads count too, and TensorFlow starts several pools of them.
MEMORY_SHARE = 0.8

_LOCAL_ENGINES = ("http+docker://localhost", "http+docker://localnpipe")


class Docker:
    name = "docker"

    def __init__(self, notify: Callable[[str], None], memory: int | None = None) -> None:
        self.client = connect()
        with asking_engine("describe itself"):
            self._info = self.client.info()
        try:
            self.platform = parse_platform(f"{self._info['OSType']}-{self._info['Architecture']}")
        except ValueError as error:
            raise Fault("TensorFlow has no wheels for the Docker engine's platform") from error
        if self.platform.system != "linux":
            raise Fault("the Docker engine is set to Windows containers")
        if self.client.api.base_url not in _LOCAL_ENGINES:
            raise Fault("the Docker engine is remote, and cannot mount this machine's environments")
        self._security = str(self._info.get("SecurityOptions"))
        self._can_cap = all(self._info.get(name, True) for name in ("MemoryLimit", "PidsLimit"))
        if not self._can_cap:  # As a rootless engine without cgroup v2.
            notify("This Docker engine cannot cap a case's memory and processes.")
        self.images = Images(self.client, notify)
        self._memory = memory or int(self._info["MemTotal"] * MEMORY_SHARE)
        self._cache = hashlib.sha256(bytes(places.cache())).hexdigest()[:12]
        self._data_mounts = functools.cache(data_links.data_mounts)

    @property
    def version(self) -> str:
        return str(self._info["ServerVersion"])

    def gpus(self) -> list[str]:
        return host_gpus()

    def is_isolated(self) -> bool:
        return True

    def obstacle(self, recipe: Recipe) -> str | None:
        under_wine = wine.is_emulated(recipe.target) and self.platform is Platform.LINUX_X86_64
        if recipe.target is self.platform or under_wine:
            return None
        return f"the Docker engine cannot run {recipe.target}"

    def prepare(self, recipe: Recipe) -> Setting:
        return Setting(self._image(recipe), "wine" if wine.is_emulated(recipe.target) else None)

    def start(self, launch: Launch) -> ContainerGuest:
        return ContainerGuest(self._create(launch))

    def attach(self, launch: Launch) -> int:
        """Through the `docker` command, which knows how to drive a terminal."""
        if not (program := shutil.which("docker")):
            raise Fault("A shell in a container needs the `docker` command. Try --backend local.")
        container = self._create(launch, tty=sys.stdin.isatty() and sys.stdout.isatty())
        try:
            return interrupts.hand_over(
                [program, "start", "--attach", "--interactive", str(container.id)]
            )
        finally:
            with contextlib.suppress(*ENGINE_ERRORS):
                container.remove(v=True, force=True)

    def freeze(self, launch: Launch, name: str) -> None:
        """Make an image that holds all that the launch would mount, and runs its command."""
        base = self._image(launch.environment.recipe)
        settings = _settings(launch)
        command = settings.pop("command")
        split = len(command) - len(launch.attached or ())  # `docker run` may replace the rest.
        settings |= {"entrypoint": command[:split], "command": command[split:]}
        with tempfile.TemporaryFile(dir=launch.folder) as archive:
            with tarfile.open(fileobj=archive, mode="w") as contents:
                for target, source in self._mounts(launch).items():
                    contents.add(source, target.lstrip("/"))
            archive.seek(0)
            commit_image(self.client, base, archive, name, **settings)

    def _create(self, launch: Launch, *, tty: bool = False) -> Container:
        gpus = (
            [DeviceRequest(device_ids=[launch.gpu], capabilities=[["gpu"]])] if launch.gpu else []
        )
        return create_container(
            self.client,
            self._image(launch.environment.recipe),
            read_only=self._mounts(launch),
            network=launch.network,
            # SELinux would refuse every mount, and relabelling would change the user's own data.
            security=["label=disable"] if "selinux" in self._security else [],
            sysctls=LOW_PORTS if launch.relays else None,
            device_requests=gpus,
            labels={LABEL: self._cache, f"{LABEL}.owner": launch.owner},
            tty=tty,
            user=self._user(launch),
            shm_size="1g",
            **_settings(launch),
            **self._caps(),
        )

    def sweep(self) -> None:
        """Remove the containers of this cache's dead runs."""
        with contextlib.suppress(*ENGINE_ERRORS):
            ours = self.client.api.containers(all=True, filters={"label": f"{LABEL}={self._cache}"})
            for container in ours:
                if not scratch.is_live(container["Labels"][f"{LABEL}.owner"]):
                    self.client.api.remove_container(container["Id"], v=True, force=True)

    def _image(self, recipe: Recipe) -> str:
        return self.images.get("wine" if wine.is_emulated(recipe.target) else "linux", recipe.image)

    def _user(self, launch: Launch) -> str:
        """Data that only its owner may read needs its owner, who is never root here."""
        is_rootless = "rootless" in self._security
        if sys.platform == "linux" and launch.data and os.getuid() and not is_rootless:
            return f"{os.getuid()}:{os.getgid()}"
        return NOBODY

    def _caps(self) -> dict[str, Any]:
        if not self._can_cap:
            return {}
        return {
            "mem_limit": self._memory,
            "memswap_limit": self._memory,
            "pids_limit": PROCESS_LIMIT + PROCESSES_PER_CORE * self._info["NCPU"],
        }

    def _mounts(self, launch: Launch) -> dict[str, Path]:
        overlays = {target: launch.inputs / name for target, name in launch.overlays.items()}
        data = self._data_mounts(launch.data) if launch.data else {}
        return {"/env": launch.environment.folder, "/in": launch.inputs, **data, **overlays}


def _settings(launch: Launch) -> dict[str, Any]:
    program = "wine" if wine.is_emulated(launch.environment.platform) else None
    view = invocation.View(
        "/env",
        "/in",
        "/work",
        launch.gpu and "0",
        program,
        "/opt/wine",
        data_links.INSIDE if launch.data else None,
    )
    python = "/usr/bin/python3" if program else "/env/bin/python"
    return {
        "command": invocation.entry_command(launch, view, python),
        "working_dir": view.inputs,
        "environment": invocation.variables(launch, view),
        "use_config_proxy": False,
    }
