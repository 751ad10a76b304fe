"""Find and read the parts of the `tensorflow` package that bear on its file systems."""

import ast
import contextlib
import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Protocol

from harness.files import MEGABYTE
from harness.tools.check_build.answer import SWITCH, Identity, cuda_facts
from harness.tools.check_build.native import (
    CLIENTS,
    Format,
    Library,
    compiler_of,
    imports_default_env,
    scan,
)

_SUFFIX = r"(\.[\w-]+)*\.(so|dylib|dll|pyd)(\.\d+)*"
_BINDING = rf"python/_pywrap_tensorflow(_internal)?{_SUFFIX}"
# What `import tensorflow` always loads, likeliest first. Other modules carry unused copies.
_MAIN_LIBRARIES = (
    rf"libtensorflow_framework{_SUFFIX}",
    rf"python/(lib)?_pywrap_tensorflow_common{_SUFFIX}",
    _BINDING,
    rf"libtensorflow_cc{_SUFFIX}",
)
_GFILE_MODULE = rf"python/(lib/io/)?_pywrap_file_io{_SUFFIX}"
_LARGEST_MODULE = 48 * MEGABYTE
_PACKAGES = ("tensorflow_core", "tensorflow")
"""In 1.15 to 2.1 the code is in the first."""


class Contents(Protocol):
    """The files of a build, by their paths within site-packages, wherever they are kept."""

    @property
    def names(self) -> Collection[str]: ...

    def chunks(self, name: str) -> Iterator[bytes]: ...


class SitePackages:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.names = {name for package in _PACKAGES for name in self._walk(package)}

    def chunks(self, name: str) -> Iterator[bytes]:
        return chunks_of(self._folder / name)

    def _walk(self, package: str) -> Iterator[str]:
        for parent, folders, files in os.walk(self._folder / package):
            folders[:] = set(folders) - {"include", "__pycache__"}
            within = Path(parent).relative_to(self._folder).as_posix()
            yield from (f"{within}/{name}" for name in files)


class Gfile(Enum):
    """Whose registry of file systems `tf.io.gfile` looks in."""

    SHARED = auto()
    OWN = auto()
    UNCLEAR = auto()


@dataclass(frozen=True)
class PackageFacts:
    libraries: tuple[Library, ...]
    """The main ones, as far as the first that has the GCS client."""
    gfile: Gfile
    gfile_module: Library | None
    switch_loads_plugin: bool
    identity: Identity

    def holder_of(self, word: str) -> Library | None:
        return next((library for library in self.libraries if word in library.words), None)


def read_package(contents: Contents) -> PackageFacts | None:
    """None when TensorFlow's native code is not there."""
    root = next((name for name in _PACKAGES if _find(contents, name, _BINDING)), None)
    if root is None:
        return None
    libraries = _scan_main_libraries(contents, root)
    name = _find(contents, root, _GFILE_MODULE)
    data = _read_whole(contents, name, _LARGEST_MODULE) if name else None
    module = scan(name, iter([data])) if name and data else None
    if module and data:
        gfile = _registry_of(module, data)
    else:
        wrapper = read_small_text(contents, f"{root}/python/lib/io/file_io.py")
        gfile = Gfile.UNCLEAR if name or "_pywrap_file_io" in wrapper else Gfile.SHARED
    identity = Identity(
        git_revision=next(filter(None, (library.revision for library in libraries)), None),
        compiler=compiler_of(data or b""),
    )
    recorded = _literals(read_small_text(contents, f"{root}/python/platform/build_info.py"))
    loads_plugin = SWITCH in read_small_text(contents, f"{root}/__init__.py")
    return PackageFacts(libraries, gfile, module, loads_plugin, identity.over(cuda_facts(recorded)))


def _find(contents: Contents, root: str, pattern: str) -> str | None:
    """A library may be there under several names. The one with a major version is loaded."""
    found = sorted(filter(re.compile(f"{root}/{pattern}").fullmatch, contents.names))
    return min(found, key=lambda name: len(re.findall(r"\.\d+", name)) != 1, default=None)


def _scan_main_libraries(contents: Contents, root: str) -> tuple[Library, ...]:
    libraries = []
    for name in filter(None, (_find(contents, root, pattern) for pattern in _MAIN_LIBRARIES)):
        libraries.append(scan(name, contents.chunks(name)))
        if CLIENTS["gs"] in libraries[-1].words:
            break
    return tuple(libraries)


def _registry_of(module: Library, data: bytes) -> Gfile:
    imports = imports_default_env(data)
    if imports:
        return Gfile.SHARED
    # Only on Windows is a module's own copy certain to be used. Elsewhere the loader may merge it.
    if imports is False and module.format is Format.PE and b"WindowsEnv" in data:
        return Gfile.OWN
    return Gfile.UNCLEAR


def _literals(source: str) -> dict[str, object]:
    """The constants that `build_info.py` assigns, alone or in one dictionary."""
    facts: dict[str, object] = {}
    with contextlib.suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        for statement in ast.parse(source).body:
            match statement:
                case ast.Assign([ast.Name("build_info")], ast.Call(args=[value]) | value):
                    facts.update(ast.literal_eval(value))
                case ast.Assign([ast.Name(name)], ast.Constant(constant)):
                    facts[name] = constant
    return facts


def _read_whole(contents: Contents, name: str, limit: int) -> bytes | None:
    """None when the file is absent or longer than the limit."""
    if name not in contents.names:
        return None
    data = bytearray()
    for chunk in contents.chunks(name):
        data += chunk
        if len(data) > limit:
            return None
    return bytes(data)


def read_small_text(contents: Contents, name: str) -> str:
    return (_read_whole(contents, name, MEGABYTE) or b"").decode("utf-8", "replace")


def chunks_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while chunk := file.read(MEGABYTE):
            yield chunk
