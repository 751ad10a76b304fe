"""The answer for one native library, without the package around it."""

import mmap
import re
from collections.abc import Mapping
from pathlib import Path

from harness.errors import UsageError
from harness.files import MEGABYTE
from harness.tools.check_build import advice
from harness.tools.check_build.answer import (
    SCHEMES,
    SWITCH,
    Answer,
    BuildKind,
    Capability,
    Identity,
    Method,
    Status,
)
from harness.tools.check_build.static.contents import SitePackages
from harness.tools.check_build.static.package import Gfile, PackageFacts, read_package
from harness.tools.check_build.static.scan import REGISTRY, Library, scan
from harness.tools.check_build.static.verdict import judge

LIBRARY_NAME = re.compile(r".+\.(so|dylib|dll|pyd)(\.\d+)*", re.IGNORECASE)

_BINDING = re.compile(r"(lib)?_pywrap_tensorflow(_internal|_common)?\.")
_FRAMEWORK = "libtensorflow_framework"
_SWIG_GFILE = "BufferedInputStream_swigregister"


def read_library(path: Path, variables: Mapping[str, str]) -> Answer:
    switch = variables.get(SWITCH)
    try:
        with path.open("rb") as file:
            library = scan(path.name, iter(lambda: file.read(MEGABYTE), b""))
        if library.format is None:
            raise UsageError(f"{path} is not a native library for Linux, macOS or Windows.")
        capabilities = {scheme: _judge(path, library, scheme, switch) for scheme in SCHEMES}
    except OSError as error:
        raise UsageError(f"{path}: cannot be read: {error.strerror}.") from error
    return Answer(
        target=str(path),
        kind=BuildKind.LIBRARY,
        capabilities=capabilities,
        build=Identity(git_revision=library.revision),
        variables={SWITCH: switch} if SWITCH in library.words else {},
        notes=("A program may load other libraries, with clients or registries of their own.",),
    )


def _judge(path: Path, library: Library, scheme: str, switch: str | None) -> Capability:
    name = library.name
    is_binding = bool(_BINDING.match(name))
    if REGISTRY not in library.words:
        return _unknown(f"{name} does not hold TensorFlow's registry of file systems")
    if (name.startswith("_") or name.lower().endswith(".pyd")) and not is_binding:
        return _unknown(f"{name} is a side module, whose copy of a client may go unused")
    found = judge(PackageFacts((library,), Gfile.SHARED, None, True, Identity()), scheme, switch)
    said = found.evidence[0]
    if found.status is Status.YES:
        if is_binding and not _holds(path, _SWIG_GFILE):
            return _unknown(said, "whether tf.io.gfile shares its registry is up to another module")
        return found.model_copy(update={"evidence": (f"{said}, and the registry",)})
    if found.status is Status.NO and path.resolve().name == f"{_FRAMEWORK}.so":
        is_installed = path.parent.name == "tensorflow"
        if is_installed and (package := read_package(SitePackages(path.parent.parent))):
            return judge(package, scheme, switch)
        return _unknown(said, "up to 1.13, which has this file name, the Python binding holds it")
    if found.status is Status.NO and not name.startswith(_FRAMEWORK) and _holds(path, _FRAMEWORK):
        return _unknown(said, f"it may come from {_FRAMEWORK}, which this library names")
    return found


def _holds(path: Path, text: str) -> bool:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.find(text.encode()) >= 0


def _unknown(*evidence: str) -> Capability:
    return Capability(
        status=Status.UNKNOWN, method=Method.READ, evidence=evidence, advice=advice.WHOLE_PACKAGE
    )
