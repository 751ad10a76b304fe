"""The Docker backend: each batch gets a container, with its environment mounted read-only."""

import contextlib
import dataclasses
import functools
import itertools
import os
import shutil
import sys
import tarfile
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from docker.models.containers import Container

from harness import interrupts
from harness.engine.backends import containers, wine
from harness.engine.backends.containers import ContainerGuest, commit_image, remove_container
from harness.engine.backends.daemon import PREFIX, Daemon
from harness.engine.backends.gpus import host_gpus
from harness.engine.backends.invocation import Invocation
from harness.engine.backends.mounts import DATA_INSIDE, data_mounts
from harness.engine.backends.protocol import Launch, Setting
from harness.engine.config.column import DEFAULT_IMAGE, Column, Recipe
from harness.engine.config.platforms import Device, Platform
from harness.engine.config.releases import AsIs, Inventory
from harness.engine.environments import as_is
from harness.engine.environments.archives import packed
from harness.engine.environments.cache import Environment, ensure_installed
from harness.engine.environments.uv import Uv
from harness.errors import Fault
from harness.guest import tunnel

NOBODY = "65534:65534"
_FIND_PYTHON = (
    'python=$(command -v python3 || command -v python) && exec "$python" "$@";'
    " echo there is no python3 or python on its PATH >&2"
)
_WORK_OF_EXAMINED = "/tf-harness"  # It may have a /work of its own.

HOSTS_FILE = "/etc/hosts"


class Docker:
    name = "docker"

    def __init__(self, notify: Callable[[str], None], memory: int | None = None) -> None:
        self.daemon = Daemon(notify)
        self.images, self.platform = self.daemon.images, self.daemon.platform
        self._memory = memory
        self._data_mounts = functools.cache(data_mounts)

    def is_isolated(self) -> bool:
        return True

    def obstacle(self, recipe: Recipe) -> str | None:
        if recipe.as_is and recipe.as_is.python:
            return f"{recipe.as_is} belongs to this machine, and cannot be moved into a container"
        if wine.is_emulated(recipe.target) and self.platform is Platform.LINUX_X86_64:
            return None if _base_of(recipe) else self.images.without_debian()
        if recipe.target is not self.platform:
            return f"the Docker engine cannot run {recipe.target}"
        wants_gpu = isinstance(recipe, Column) and recipe.device is Device.GPU
        return self.why_no_gpu if wants_gpu and host_gpus() else None

    @functools.cached_property
    def why_no_gpu(self) -> str | None:
        """Tried, since Podman takes the request for one and ignores it."""
        look = ["sh", "-c", "[ -e /dev/nvidiactl -o -e /dev/dxg ] && echo found"]
        image = self.images.get("linux", None)
        try:
            found, _ = self.daemon.output(image, look, gpu=host_gpus()[0])
            said = "" if found else "it gave none when asked"
        except Fault as fault:
            said = str(fault)
        advice = "the Docker engine needs the NVIDIA Container Toolkit to give a container a GPU"
        return f"{advice} ({said})" if said else None

    def prepare(self, recipe: Recipe) -> Setting:
        return Setting(self._image(recipe), "wine" if wine.is_emulated(recipe.target) else None)

    def keeps_environments(self) -> bool:
        """Docker Desktop shares folders, but not their links, their sockets or their speed."""
        return sys.platform != "linux" or self.daemon.is_desktop or not self.daemon.sees_our_files

    def install(self, environment: Environment, uv: Uv) -> None:
        if self.keeps_environments():
            self.daemon.install(environment, uv, self._image(environment.recipe))
        else:
            ensure_installed(environment, uv)

    def inventory_of(self, build: AsIs) -> Inventory:
        """Of the Python on an image's PATH, as the user who runs cases finds it."""
        command = ["sh", "-c", _FIND_PYTHON, "sh", *as_is.inventory_arguments()]
        name = str(build.image)
        image = self.images.as_it_is(name) if build.is_examined else self.images.get("linux", name)
        printed, troubles = self.daemon.output(image, command, **_as_its_owner(build))
        return as_is.read_inventory(build, printed.decode("utf-8", "replace"), troubles)

    def start(self, launch: Launch) -> ContainerGuest:
        with contextlib.ExitStack() as stack:
            container = self._create(launch, stack)
            return ContainerGuest(container, stack.pop_all().close)

    def attach(self, launch: Launch) -> int:
        """Through the `docker` command, which knows how to drive a terminal."""
        if not (program := shutil.which("docker")):
            raise Fault("A shell in a container needs the `docker` command. Try --backend local.")
        with contextlib.ExitStack() as stack:
            container = self._create(launch, stack, tty=sys.stdin.isatty() and sys.stdout.isatty())
            stack.callback(remove_container, container)
            command = [program, "start", "--attach", "--interactive", str(container.id)]
            return interrupts.hand_over(command)

    def freeze(self, launch: Launch, name: str) -> None:
        """Make an image that holds all that the launch would mount, and runs its command."""
        base = self._image(launch.recipe)
        # On another machine, the card is whichever `docker run --gpus` gives.
        settings = _settings(dataclasses.replace(launch, gpu=launch.gpu and "0"))
        command = settings.pop("command")
        split = len(command) - len(launch.attached or ())  # `docker run` may replace the rest.
        settings |= {"entrypoint": command[:split], "command": command[split:]}
        unstarted = functools.partial(self.daemon.container, base, ["-"], launch.owner)
        with contextlib.ExitStack() as stack:
            own = stack.enter_context(tempfile.TemporaryFile(dir=launch.folder))
            archives: list[Iterable[bytes]] = [own]
            with tarfile.open(fileobj=own, mode="w") as contents:
                for target, source in (self._mounts(launch) | _given(launch)).items():
                    if isinstance(source, Path):
                        contents.add(source, target.lstrip("/"))
                        continue
                    holder = unstarted(read_only={target: source})
                    stack.callback(remove_container, holder)
                    with containers.asking_engine("read a volume"):
                        archives.append(holder.get_archive(target)[0])
            own.seek(0)
            commit_image(self.daemon.client, base, archives, name, **settings)

    def _create(self, launch: Launch, stack: contextlib.ExitStack, tty: bool = False) -> Container:
        """`stack` gains what must last as long as the container."""
        image = self._image(launch.recipe)
        mounts, given = self._mounts(launch), _given(launch)
        settings: dict[str, Any] = {"network": launch.network, "tty": tty, "shm_size": "1g"}
        if not self.keeps_environments():
            mounts |= given
            settings["sysctls"] = containers.LOW_PORTS if launch.relays else None
        else:
            hosts = given.pop(HOSTS_FILE, None)
            settings["files"] = ("/", packed(given, launch.folder))
            if launch.relays:
                settings["network"] = stack.enter_context(self._tunnel(launch, image, hosts))
                launch = dataclasses.replace(launch, relays={})
        settings |= _settings(launch) | self.daemon.caps(self._memory)
        settings |= _as_its_owner(launch.recipe.as_is) or {"user": self._user(launch)}
        return self.daemon.container(
            image, owner=launch.owner, gpu=launch.gpu, read_only=mounts, **settings
        )

    @contextlib.contextmanager
    def _tunnel(self, launch: Launch, image: str, hosts: Path | None) -> Iterator[str]:
        """Bring this machine's services to a container that can see none of its files.

        A second container listens on loopback and carries each connection over its own streams.
        This gives its network, which leads nowhere else. The engine keeps the hosts file, and is
        told of `hosts`.
        """
        if launch.relays.keys() - launch.dials.keys():
            raise Fault(
                "a service of this case cannot be reached from an engine that shares no folder"
            )
        rows = [line.split() for line in hosts.read_text("ascii").splitlines()] if hosts else []
        program = Path(tunnel.__file__).read_text("utf-8")
        container = self.daemon.container(
            image,
            [_entry_python(launch), "-I", "-S", "-c", program, *map(str, launch.dials)],
            launch.owner,
            read_only=self._environment(launch),
            sysctls=containers.LOW_PORTS,
            extra_hosts={name: address for address, *names in rows for name in names},
            **_as_its_owner(launch.recipe.as_is),
        )
        with contextlib.closing(ContainerGuest(container)) as far_end:
            pieces = far_end.messages()
            if not (first := next(pieces, b"")).startswith(tunnel.READY):
                said = far_end.close().strip()[-300:]
                raise Fault(f"the tunnel to a service did not start: {said}")
            frames = itertools.chain([first.removeprefix(tunnel.READY)], pieces)
            receive, dial = tunnel.Tunnel(far_end.send).receive, lambda port: launch.dials[port]()
            threading.Thread(target=receive, args=(frames, dial), daemon=True).start()
            yield f"container:{container.id}"

    def _image(self, recipe: Recipe) -> str:
        if recipe.as_is and recipe.as_is.is_examined:
            return self.images.as_it_is(str(recipe.as_is.image))
        dockerfile = "wine" if wine.is_emulated(recipe.target) else "linux"
        return self.images.get(dockerfile, _base_of(recipe))

    def _user(self, launch: Launch) -> str:
        """Data that only its owner may read needs its owner, who is never root here."""
        if sys.platform == "linux" and launch.data and os.getuid() and not self.daemon.is_rootless:
            return f"{os.getuid()}:{os.getgid()}"
        return NOBODY

    def _mounts(self, launch: Launch) -> dict[str, Path | str]:
        return self._environment(launch) | (self._data_mounts(launch.data) if launch.data else {})

    def _environment(self, launch: Launch) -> dict[str, Path | str]:
        if launch.recipe.as_is:
            return {}
        folder = launch.environment.folder
        return {PREFIX: self.daemon.volume_of(folder) if self.keeps_environments() else folder}


def _base_of(recipe: Recipe) -> str | None:
    return None if recipe.container_image == DEFAULT_IMAGE else recipe.container_image


def _as_its_owner(build: AsIs | None) -> dict[str, Any]:
    """An examined image keeps its own user, who may be the only one that can read its Python."""
    if not (build and build.is_examined):
        return {}
    return {
        "entrypoint": ["/bin/sh", "-c", 'exec "$@"', "sh"],
        "tmpfs": {_WORK_OF_EXAMINED: "mode=1777"},
    }


def _given(launch: Launch) -> dict[str, Path]:
    """The batch's own files, by their paths in the container."""
    overlays = {target: launch.inputs / name for target, name in launch.overlays.items()}
    return {"/in": launch.inputs, **overlays}


def _view(launch: Launch) -> Invocation:
    work = _WORK_OF_EXAMINED if _as_its_owner(launch.recipe.as_is) else "/work"
    program = "wine" if wine.is_emulated(launch.recipe.target) else None
    return Invocation(launch, PREFIX, "/in", work, DATA_INSIDE, program, "/opt/wine")


def _entry_python(launch: Launch) -> str:
    return "/usr/bin/python3" if wine.is_emulated(launch.recipe.target) else _view(launch).python


def _settings(launch: Launch) -> dict[str, Any]:
    view = _view(launch)
    return {
        "command": view.entry_command(_entry_python(launch)),
        "working_dir": view.inputs,
        "environment": view.variables(),
        "use_config_proxy": False,
    }
