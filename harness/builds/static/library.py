"""The answer for one native library, without the package around it."""

import mmap
import re
from collections.abc import Mapping
from pathlib import Path

from harness.builds import advice
from harness.builds.answer import (
    SCHEMES,
    SWITCH,
    Answer,
    BuildKind,
    Capability,
    Identity,
    Method,
    Status,
)
from harness.builds.static.package import Gfile, PackageFacts
from harness.builds.static.scan import REGISTRY, Library, scan
from harness.builds.static.verdict import judge
from harness.errors import UsageError
from harness.files import MEGABYTE

LIBRARY_NAME = re.compile(r".+\.(so|dylib|dll|pyd)(\.\d+)*", re.IGNORECASE)

_BINDING = re.compile(r"(lib)?_pywrap_tensorflow(_internal|_common)?\.")
_SWIG_GFILE = b"BufferedInputStream_swigregister"


def read_library(path: Path, variables: Mapping[str, str]) -> Answer:
    library, holds_gfile = _scan(path)
    switch = variables.get(SWITCH)
    return Answer(
        target=str(path),
        kind=BuildKind.LIBRARY,
        capabilities={name: _judge(library, name, switch, holds_gfile) for name in SCHEMES},
        build=Identity(git_revision=library.revision),
        variables={SWITCH: switch} if SWITCH in library.words else {},
        notes=("Only this file was read. A program may load a client from another library.",),
    )


def _scan(path: Path) -> tuple[Library, bool]:
    try:
        with path.open("rb") as file:
            library = scan(path.name, iter(lambda: file.read(MEGABYTE), b""))
            if library.format is None:
                raise UsageError(f"{path} is not a native library for Linux, macOS or Windows.")
            if not _BINDING.match(path.name):
                return library, False
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                return library, content.find(_SWIG_GFILE) >= 0
    except OSError as error:
        raise UsageError(f"{path}: cannot be read: {error.strerror}.") from error


def _judge(library: Library, scheme: str, switch: str | None, holds_gfile: bool) -> Capability:
    is_binding = bool(_BINDING.match(library.name))
    is_module = library.name.startswith("_") or library.name.lower().endswith(".pyd")
    if REGISTRY not in library.words:
        return _unknown(f"{library.name} does not hold TensorFlow's registry of file systems")
    if is_module and not is_binding:
        return _unknown(f"{library.name} is a side module, whose copy of a client may go unused")
    alone = PackageFacts((library,), Gfile.SHARED, None, True, Identity())
    found = judge(alone, scheme, switch)
    if found.status is not Status.YES:
        return found
    # A binding with a registry of its own is a monolithic build, as on Windows.
    if is_binding and not holds_gfile:
        doubt = "whether tf.io.gfile shares its registry depends on another module"
        return _unknown(found.evidence[0], doubt)
    return found.model_copy(update={"evidence": (f"{found.evidence[0]}, and the registry",)})


def _unknown(*evidence: str) -> Capability:
    return Capability(
        status=Status.UNKNOWN, method=Method.READ, evidence=evidence, advice=advice.WHOLE_PACKAGE
    )
