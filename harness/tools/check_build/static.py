"""The answer that reading gives for a wheel, an environment or a library. None of it is run."""

import mmap
import re
from importlib.metadata import distributions
from pathlib import Path

from packaging.utils import canonicalize_name

from harness.engine.config.axes import TENSORFLOW_NAME
from harness.errors import UsageError
from harness.tools.check_build.answer import (
    SCHEMES,
    SWITCH,
    UNSET_SWITCH,
    BuildAnswer,
    BuildKind,
    Capability,
    Identity,
    Plugin,
    Status,
    by_reading,
    fix_for_missing,
    fix_for_partial,
    is_on,
)
from harness.tools.check_build.native import CLIENTS, GCS_BASE, REGISTRY, Format, Library, scan
from harness.tools.check_build.package import (
    Gfile,
    PackageFacts,
    SitePackages,
    chunks_of,
    read_package,
)
from harness.tools.check_build.wheel import WheelFile

_PLUGINS = ("tensorflow-io-gcs-filesystem", "tensorflow-io")
_BINDING = re.compile(r"(lib)?_pywrap_tensorflow(_internal|_common)?\.")
_FRAMEWORK = "libtensorflow_framework"
_SWIG_GFILE = "BufferedInputStream_swigregister"
_RUN_IT = "Run check-build, without --static, on a machine that can run this build."


def read_wheel(wheel: WheelFile, switch: str | None) -> BuildAnswer | None:
    """None when it does not hold TensorFlow's code."""
    if not (package := read_package(wheel)):
        return None
    return _answer(wheel.path, BuildKind.WHEEL, package, wheel.identity, switch)


def read_stub(wheel: WheelFile) -> BuildAnswer:
    holders = " or ".join(wheel.code_holders())
    if not holders:
        name = wheel.metadata.get("Name")
        raise UsageError(
            f"{wheel.path} is not a build of TensorFlow: it has no _pywrap_tensorflow library"
            + (f", and calls itself {name}." if name else ".")
        )
    unknown = by_reading(
        Status.UNKNOWN,
        f"Check the wheel of {holders} instead.",
        f"this wheel is a stub with no code; the code is in {holders}",
    )
    return BuildAnswer(
        target=str(wheel.path),
        kind=BuildKind.WHEEL,
        capabilities=dict.fromkeys(SCHEMES, unknown),
        build=wheel.identity,
    )


def read_environment(prefix: Path, switch: str | None) -> BuildAnswer:
    candidates = [*prefix.glob("lib*/python3*/*-packages"), prefix / "Lib" / "site-packages"]
    folders = sorted({each.resolve() for each in candidates if (each / "tensorflow").is_dir()})
    if len(folders) > 1:
        raise UsageError(f"{prefix} holds TensorFlow for several Pythons. Leave out --static.")
    package = read_package(SitePackages(folders[0])) if folders else None
    if package is None:
        raise UsageError(f"TensorFlow is not installed in the site-packages of {prefix}.")
    installed: dict[str, str] = {
        canonicalize_name(each.name or ""): each.version
        for each in distributions(path=[str(folders[0])])
    }
    version = next((installed[name] for name in filter(TENSORFLOW_NAME.fullmatch, installed)), None)
    plugins = [Plugin(name=name, version=installed[name]) for name in _PLUGINS if name in installed]
    answer = _answer(prefix, BuildKind.ENVIRONMENT, package, Identity(version=version), switch)
    return answer.model_copy(update={"plugins": tuple(plugins)})


def read_library(path: Path, switch: str | None) -> BuildAnswer:
    try:
        library = scan(path.name, chunks_of(path))
        if library.format is None:
            raise UsageError(f"{path} is not a native library for Linux, macOS or Windows.")
        capabilities = {scheme: _judge_alone(path, library, scheme, switch) for scheme in SCHEMES}
    except OSError as error:
        raise UsageError(f"{path}: cannot be read: {error.strerror}.") from error
    return BuildAnswer(
        target=str(path),
        kind=BuildKind.LIBRARY,
        capabilities=capabilities,
        build=Identity(git_revision=library.revision),
        variables={SWITCH: switch} if SWITCH in library.words else {},
        notes=("A program may load other libraries, with clients or registries of their own.",),
    )


def _answer(
    target: Path, kind: BuildKind, package: PackageFacts, described: Identity, switch: str | None
) -> BuildAnswer:
    return BuildAnswer(
        target=str(target),
        kind=kind,
        capabilities={scheme: _judge(package, scheme, switch) for scheme in SCHEMES},
        build=described.over(package.identity),
        variables={SWITCH: switch} if package.holder_of(SWITCH) else {},
    )


def _judge(package: PackageFacts, scheme: str, switch: str | None) -> Capability:
    client = CLIENTS[scheme]
    holder = package.holder_of(client)
    if holder is None:
        return _absent(package, scheme)
    found = f"{holder.name} has the class {client}"
    if not package.holder_of(REGISTRY):
        return _needs_a_run(f"{found}, but no registry was found for it")
    if is_on(switch) and SWITCH in holder.words:
        return _switched_off(package, f"{found}, but {SWITCH}={switch} leaves it unregistered")
    module = package.gfile_module
    if package.gfile is Gfile.UNCLEAR:
        doubt = "whether the module behind tf.io.gfile shares its registry cannot be read"
        return _needs_a_run(found, doubt)
    if module is None:
        return by_reading(Status.YES, None, found, "tf.io.gfile has no native module of its own")
    if package.gfile is Gfile.SHARED:
        shared = f"{module.name} imports Env::Default, so tf.io.gfile sees the same file systems"
        return by_reading(Status.YES, None, found, shared)
    own = f"{module.name} has its own WindowsEnv and does not import Env::Default"
    if client in module.words:
        return _needs_a_run(found, f"{own}, but has a copy of the client")
    unseen = f"{own}, so tf.io.gfile does not see the client"
    return by_reading(Status.PARTIAL, fix_for_partial(scheme), found, unseen)


def _absent(package: PackageFacts, scheme: str) -> Capability:
    """A name's absence counts only in libraries where names of its kind can be seen."""
    names = ", ".join(library.name for library in package.libraries)
    missing = f"the class {CLIENTS[scheme]} is not in {names}"
    if not package.holder_of(REGISTRY) or not all(each.format for each in package.libraries):
        doubt = "they are not all native libraries in which TensorFlow's classes can be read"
        return _needs_a_run(missing, doubt)
    if scheme == "gs" and (other := package.holder_of(GCS_BASE)):
        return _needs_a_run(missing, f"{other.name} has {GCS_BASE}")
    windows = package.libraries[0].format is Format.PE
    return by_reading(Status.NO, fix_for_missing(scheme, windows=windows), missing)


def _switched_off(package: PackageFacts, evidence: str) -> Capability:
    if package.switch_loads_plugin:
        doubt = "the import then loads the tensorflow-io plugin, and fails if that is unfit"
        return by_reading(Status.UNKNOWN, UNSET_SWITCH, evidence, doubt)
    return by_reading(Status.NO, UNSET_SWITCH, evidence)


def _judge_alone(path: Path, library: Library, scheme: str, switch: str | None) -> Capability:
    """A library without its package is judged only as far as no other file has a say."""
    name = library.name
    is_binding = bool(_BINDING.match(name))
    if REGISTRY not in library.words:
        return _needs_its_package(f"{name} does not hold TensorFlow's registry of file systems")
    if (name.startswith("_") or name.lower().endswith(".pyd")) and not is_binding:
        return _needs_its_package(f"{name} is a side module, whose copy of a client may go unused")
    found = _judge(PackageFacts((library,), Gfile.SHARED, None, True, Identity()), scheme, switch)
    said = found.evidence[0]
    if found.status is Status.YES:
        if is_binding and not _holds(path, _SWIG_GFILE):
            doubt = "whether tf.io.gfile shares its registry is up to another module"
            return _needs_its_package(said, doubt)
        return by_reading(Status.YES, None, f"{said}, and the registry")
    if found.status is Status.NO and path.resolve().name == f"{_FRAMEWORK}.so":
        is_installed = path.parent.name == "tensorflow"
        if is_installed and (package := read_package(SitePackages(path.parent.parent))):
            return _judge(package, scheme, switch)
        doubt = "up to 1.13, which has this file name, the Python binding holds it"
        return _needs_its_package(said, doubt)
    if found.status is Status.NO and not name.startswith(_FRAMEWORK) and _holds(path, _FRAMEWORK):
        return _needs_its_package(said, f"it may come from {_FRAMEWORK}, which this library names")
    return found


def _holds(path: Path, text: str) -> bool:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.find(text.encode()) >= 0


def _needs_a_run(*evidence: str) -> Capability:
    return by_reading(Status.UNKNOWN, _RUN_IT, *evidence)


def _needs_its_package(*evidence: str) -> Capability:
    fix = "Check the wheel or the environment that this file belongs to."
    return by_reading(Status.UNKNOWN, fix, *evidence)
