"""Find and read the parts of the `tensorflow` package that bear on its file systems."""

import ast
import contextlib
import re
from dataclasses import dataclass
from enum import Enum, auto

from harness.files import MEGABYTE
from harness.tools.check_build.answer import SWITCH, Identity
from harness.tools.check_build.identity import from_build_info
from harness.tools.check_build.static import linkage
from harness.tools.check_build.static.contents import (
    PACKAGES,
    Contents,
    read_small_text,
    read_whole,
)
from harness.tools.check_build.static.scan import CLIENTS, Format, Library, scan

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
    root = next((name for name in PACKAGES if _find(contents, name, _BINDING)), None)
    if root is None:
        return None
    libraries = _scan_main_libraries(contents, root)
    name = _find(contents, root, _GFILE_MODULE)
    data = read_whole(contents, name, _LARGEST_MODULE) if name else None
    module = scan(name, iter([data])) if name and data else None
    if module and data:
        gfile = _registry_of(module, data)
    else:
        wrapper = read_small_text(contents, f"{root}/python/lib/io/file_io.py")
        gfile = Gfile.UNCLEAR if name or "_pywrap_file_io" in wrapper else Gfile.SHARED
    identity = Identity(
        git_revision=next(filter(None, (library.revision for library in libraries)), None),
        compiler=linkage.compiler_of(data or b""),
    )
    recorded = _literals(read_small_text(contents, f"{root}/python/platform/build_info.py"))
    loads_plugin = SWITCH in read_small_text(contents, f"{root}/__init__.py")
    return PackageFacts(
        libraries, gfile, module, loads_plugin, identity.over(from_build_info(recorded))
    )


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
    imports = linkage.imports_default_env(data)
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
