"""One Docker engine: what it says of itself, what it turns out to do, and our containers on it."""

import contextlib
import functools
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from docker.models.containers import Container
from docker.types import DeviceRequest

from harness.engine.backends.containers import (
    ENGINE_ERRORS,
    LABEL,
    asking_engine,
    connect,
    create_container,
    output_of,
    remove_container,
)
from harness.engine.backends.images import Images
from harness.engine.config.platforms import parse_platform
from harness.engine.environments import scratch
from harness.errors import Fault

PROCESS_LIMIT = 1024
PROCESSES_PER_CORE = 32  # Threads count too, and TensorFlow starts several pools of them.
MEMORY_SHARE = 0.8


class Daemon:
    def __init__(self, notify: Callable[[str], None]) -> None:
        self.client = connect()
        with asking_engine("describe itself"):
            self._info = self.client.info()
        try:
            self.platform = parse_platform(f"{self._info['OSType']}-{self._info['Architecture']}")
        except ValueError as error:
            raise Fault("TensorFlow has no wheels for the Docker engine's platform") from error
        if self.platform.system != "linux":
            raise Fault("the Docker engine is set to Windows containers")
        self.security_options: list[str] = self._info.get("SecurityOptions") or []
        self._can_cap = all(self._info.get(name, True) for name in ("MemoryLimit", "PidsLimit"))
        if not self._can_cap:  # As a rootless engine without cgroup v2.
            notify("This Docker engine cannot cap a case's memory and processes.")
        self.images = Images(self.client, self.platform, notify)
        self.cache = scratch.cache_id()

    @property
    def version(self) -> str:
        return str(self._info["ServerVersion"])

    @property
    def is_rootless(self) -> bool:
        return "rootless" in str(self.security_options)

    @property
    def is_desktop(self) -> bool:
        return "Desktop" in self._info.get("OperatingSystem", "")

    @functools.cached_property
    def sees_our_files(self) -> bool:
        """Tried, since a socket on this machine may lead to an engine on another, or in a box."""
        with scratch.open_scratch() as mine, contextlib.suppress(Fault, *ENGINE_ERRORS):
            (mine.folder / "here").touch()
            probe = self.container(self.images.empty(), ["-"], mine.owner, {"/ours": mine.folder})
            try:
                return bool(b"".join(probe.get_archive("/ours/here")[0]))
            finally:
                remove_container(probe)
        return False

    def why_no_gpu(self, gpu: str) -> str | None:
        """Tried, since Podman takes the request for one and ignores it."""
        look = ["sh", "-c", "[ -e /dev/nvidiactl -o -e /dev/dxg ] && echo found"]
        image = self.images.get("linux", None)
        try:
            said = "" if self.output(image, look, gpu=gpu)[0] else "it gave none when asked"
        except Fault as fault:
            said = str(fault)
        advice = "the Docker engine needs the NVIDIA Container Toolkit to give a container a GPU"
        return f"{advice} ({said})" if said else None

    def output(self, image: str, command: Sequence[str], **settings: Any) -> tuple[bytes, str]:
        """Both streams of a command that needs none of this machine's files."""
        with scratch.open_scratch() as mine:
            return output_of(self.container(image, command, mine.owner, {}, **settings))

    def container(
        self,
        image: str,
        command: Sequence[str],
        owner: str,
        read_only: Mapping[str, Path | str],
        *,
        gpu: str | None = None,
        **settings: Any,
    ) -> Container:
        asked = [DeviceRequest(device_ids=[gpu], capabilities=[["gpu"]])] if gpu else []
        return create_container(
            self.client,
            image,
            command,
            read_only=read_only,
            # SELinux would refuse every mount, and relabelling would change the user's own data.
            security=["label=disable"] if "selinux" in str(self.security_options) else [],
            device_requests=asked,
            healthcheck={"test": ["NONE"]},
            labels=self.labels(owner),
            **settings,
        )

    def labels(self, owner: str) -> dict[str, str]:
        return {LABEL: self.cache, f"{LABEL}.owner": owner}

    def caps(self, memory: int | None) -> dict[str, Any]:
        if not self._can_cap:
            return {}
        memory = memory or int(self._info["MemTotal"] * MEMORY_SHARE)
        return {
            "mem_limit": memory,
            "memswap_limit": memory,
            "pids_limit": PROCESS_LIMIT + PROCESSES_PER_CORE * self._info["NCPU"],
        }

    def sweep(self) -> None:
        """Remove the containers of this cache's dead runs."""
        with contextlib.suppress(*ENGINE_ERRORS):
            ours = self.client.api.containers(all=True, filters={"label": f"{LABEL}={self.cache}"})
            for container in ours:
                if not scratch.is_live(container["Labels"][f"{LABEL}.owner"]):
                    self.client.api.remove_container(container["Id"], v=True, force=True)
