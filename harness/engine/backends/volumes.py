"""Keep environments in the engine's volumes, where this machine cannot hold or share a Linux one.

A small folder in the cache stands for each, so that claims, the budget and `clean` apply to it.
"""

import contextlib
import tarfile
from pathlib import Path

import docker.errors

from harness.engine.backends.containers import ENGINE_ERRORS, LABEL, asking_engine
from harness.engine.backends.daemon import Daemon
from harness.engine.config.column import Recipe
from harness.engine.environments import cache
from harness.engine.environments.cache import Environment, ensure_built, folder_of
from harness.engine.environments.lock import Lock
from harness.engine.environments.pythons import site_packages
from harness.engine.environments.scratch import Scratch
from harness.engine.environments.uv import Uv
from harness.errors import Fault
from harness.files import remove_tree

INSIDE = "/env"
_MAKER = "maker"


class Volumes:
    def __init__(self, daemon: Daemon) -> None:
        self._daemon = daemon
        self._client, self._cache = daemon.client, daemon.cache

    def install(self, recipe: Recipe, lock: Lock, user: Scratch, uv: Uv, image: str) -> Environment:
        folder = folder_of(lock, in_engine=True)
        name = self._name(folder)

        def build(damaged: bool) -> None:
            cache.make_room()
            folder.mkdir()
            self.sweep()
            work = user.new_folder("packing")
            try:
                file = _packed(recipe, lock, folder, work, uv)
                self._fill(name, file, recipe, image, user.owner)
                cache.note_size(folder, elsewhere=file.stat().st_size)
            finally:
                remove_tree(work)
            (folder / _MAKER).write_text(self._maker(name) or "", "utf-8")

        def is_sound() -> bool:
            """The engine makes an empty volume for a container that names one which is gone."""
            return self._maker(name) == (folder / _MAKER).read_text("utf-8")

        environment = Environment(recipe, lock, folder, user.claim(folder), name)
        return ensure_built(environment, build, is_sound)

    def sweep(self) -> None:
        """Remove those whose folders have left the cache."""
        with contextlib.suppress(*ENGINE_ERRORS):
            ours = self._client.volumes.list(filters={"label": f"{LABEL}={self._cache}"})
            kept = set(map(self._name, cache.installed()))
            for volume in (volume for volume in ours if volume.name not in kept):
                with contextlib.suppress(docker.errors.APIError):  # It is in use.
                    volume.remove()

    def _name(self, folder: Path) -> str:
        return f"{LABEL}-{self._cache}-{folder.name.partition('-')[0]}"

    def _maker(self, name: str) -> str | None:
        """The run that filled it."""
        with asking_engine("look for a volume"), contextlib.suppress(docker.errors.NotFound):
            labels = self._client.volumes.get(name).attrs.get("Labels") or {}
            return labels.get(f"{LABEL}.owner")
        return None

    def _fill(self, name: str, file: Path, recipe: Recipe, image: str, owner: str) -> None:
        from harness.engine.environments.install import compile_command

        with asking_engine("make a volume"):
            with contextlib.suppress(docker.errors.NotFound):
                self._client.api.remove_volume(name)
            self._client.volumes.create(name, labels=self._daemon.labels(owner))
        command = ["sh", "-c", '"$@" && echo done', "sh"]
        if recipe.target.system == "linux":
            command += compile_command(f"{INSIDE}/bin/python", f"{INSIDE}/lib")
        said, troubles = self._daemon.output(
            image, command, writable={INSIDE: name}, files=(INSIDE, file), user="0:0"
        )
        if not said.endswith(b"done\n"):
            raise Fault(f"Python did not run in the engine's volume: {troubles}")


def _packed(recipe: Recipe, lock: Lock, folder: Path, work: Path, uv: Uv) -> Path:
    """`folder` gains the shape of the CUDA libraries, from which their variables are made."""
    from harness.engine.environments.install import pack  # Loads rattler, which is slow.

    file, wheels = work / "environment.tar", work / "wheels"
    with tarfile.open(file, "w") as archive:
        pack(recipe, lock, archive, wheels, uv)
    for library in wheels.glob("nvidia/*/*/"):
        place = folder / site_packages(recipe.target, lock.python) / library.relative_to(wheels)
        place.mkdir(parents=True, exist_ok=True)
    return file
