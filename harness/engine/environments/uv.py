"""Run uv against the indexes that the project and the user have set."""

import functools
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

import tomli_w
from uv import find_uv_bin

from harness import interrupts
from harness.engine.config.markers import read_requirement
from harness.engine.config.platforms import Platform
from harness.engine.config.sources import Indexes
from harness.engine.environments import downloads, folders
from harness.engine.environments.index_settings import IndexSettings, read_settings
from harness.errors import Fault, without_credentials

PLATFORMS = {
    Platform.LINUX_X86_64: "x86_64-manylinux_2_28",
    Platform.LINUX_AARCH64: "aarch64-manylinux_2_28",
    Platform.WINDOWS_X86_64: "x86_64-pc-windows-msvc",
    Platform.MACOS_ARM64: "aarch64-apple-darwin",
    Platform.MACOS_X86_64: "x86_64-apple-darwin",
}
MACOS = (14, 0)

_PROGRESS = re.compile(r"(?m)^(warning: |Using |Resolved |Downloading | Downloaded ).*")
_CACHE, _FOREIGN_CACHE = "uv", "uv-foreign"
# With no compiler, an archive with an optional extension builds as pure Python. wrapt must be
# told, or it is tagged for this machine.
_WITHOUT_COMPILER = {"CC": "false", "WRAPT_INSTALL_EXTENSIONS": "false"}


class Uv:
    def __init__(self, indexes: Indexes | None = None) -> None:
        self.indexes = indexes or Indexes()
        """The project's."""

    @functools.cached_property
    def settings(self) -> IndexSettings:
        return read_settings(self.indexes)

    @property
    def index_urls(self) -> tuple[str, ...]:
        """Those that serve any package, in the order in which they are tried."""
        return tuple(each.address for each in self.settings.sources if not each.explicit)

    def run(self, arguments: Sequence[str], folder: Path, *, is_foreign: bool = False) -> None:
        """`is_foreign` keeps what is built for this machine apart from what is for another."""
        variables = {
            **self.settings.variables,
            **(_WITHOUT_COMPILER if is_foreign else {}),
            "MACOSX_DEPLOYMENT_TARGET": "{}.{}".format(*MACOS),
            "NO_WRAP": "1",
        }
        with downloads.in_use() as root, folders.temporary() as own:
            (file := own / "uv.toml").write_text(tomli_w.dumps(self.settings.for_uv()), "utf-8")
            # On the environments' own file system, so that installing is linking.
            cache = root / (_FOREIGN_CACHE if is_foreign else _CACHE)
            flags = [f"--config-file={file}", f"--cache-dir={cache}"]
            _run([*flags, *arguments], folder, variables)

    def write_ties(self, lines: Iterable[str], folder: Path) -> list[str]:
        """The file that ties these requirements to their indexes, if any of them is tied.

        uv takes ties only from a project's file, and only for what that project itself requires.
        """
        names = {line: read_requirement(line).name for line in lines}
        ties = {name: found for name in names.values() if (found := self.settings.ties_of(name))}
        if not ties:
            return []
        indexes = {each.name: each for found in ties.values() for each in found.values()}
        own = {
            "sources": {
                name: [
                    {"index": index.name} | ({"marker": marker} if marker else {})
                    for marker, index in found.items()
                ]
                for name, found in ties.items()
            },
            "index": [it.table() | {"default": False, "explicit": True} for it in indexes.values()],
        }
        wanted = [line for line, name in names.items() if name in ties]
        project = {"name": "tf-harness-ties", "version": "0", "dependencies": wanted}
        text = tomli_w.dumps({"project": project, "tool": {"uv": own}})
        (folder / "pyproject.toml").write_text(text, "utf-8")
        return ["pyproject.toml"]


def forget(packages: Collection[str]) -> None:
    """Have uv remove its downloads of these, in every version."""
    with downloads.alone() as root:
        for cache in (root / _CACHE, root / _FOREIGN_CACHE):
            if packages and cache.is_dir():
                _run(["--no-config", f"--cache-dir={cache}", "cache", "clean", *packages], root)


def _run(arguments: list[str], folder: Path, variables: Mapping[str, str] | None = None) -> None:
    command = [find_uv_bin(), "--color=never", "--no-progress", "--no-python-downloads", *arguments]
    done = interrupts.run(command, env=variables, cwd=folder)
    if done.returncode:
        said = _PROGRESS.sub("", done.stderr)
        said = " ".join(re.sub("[\u00d7\u2500-\u25ff]", " ", said).split())
        raise Fault(without_credentials(said.removeprefix("error: "))[:2000] or "uv was killed")
