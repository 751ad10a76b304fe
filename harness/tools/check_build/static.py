"""The answer that reading gives for a wheel, an environment or a library. None of it is run."""

import ast
import contextlib
import mmap
import re
from dataclasses import dataclass, field
from importlib.metadata import distributions
from pathlib import Path

from packaging.utils import canonicalize_name

from harness.engine.config.axes import TENSORFLOW_NAME
from harness.errors import UsageError
from harness.tools.check_build import answer, contents, native
from harness.tools.check_build.answer import SWITCH, BuildAnswer, Capability, Status, by_reading
from harness.tools.check_build.contents import Files, WheelFile, read_small_text
from harness.tools.check_build.native import CLIENTS, GCS_BASE, REGISTRY, Library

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
_PLUGINS = ("tensorflow-io-gcs-filesystem", "tensorflow-io")
_BINDING_ALONE = re.compile(r"(lib)?_pywrap_tensorflow(_internal|_common)?\.")
_FRAMEWORK = "libtensorflow_framework"
_SWIG_GFILE = "BufferedInputStream_swigregister"


@dataclass(frozen=True)
class _Package:
    """The parts of the `tensorflow` package that bear on its file systems."""

    libraries: list[Library]
    """The main ones, as far as the first that has the GCS client."""
    gfile_module: Library | None = None
    gfile_shares_registry: bool | None = True
    switch_loads_plugin: bool = True
    identity: answer.Identity = field(default_factory=answer.Identity)

    def holder_of(self, word: str) -> Library | None:
        return next((library for library in self.libraries if word in library.words), None)


def read_wheel(wheel: WheelFile, switch: str | None) -> BuildAnswer | None:
    """None when it does not hold TensorFlow's code."""
    if not (package := _read_package(wheel.files)):
        return None
    return _answer(wheel.path, answer.BuildKind.WHEEL, package, wheel.identity, switch)


def read_stub(wheel: WheelFile) -> BuildAnswer:
    holders = " or ".join(wheel.code_holders())
    if not holders:
        name = wheel.metadata.get("Name")
        raise UsageError(
            f"{wheel.path} is not a build of TensorFlow: it has no _pywrap_tensorflow library"
            + (f", and calls itself {name}." if name else ".")
        )
    stub = f"this wheel is a stub with no code; the code is in {holders}"
    unknown = by_reading(Status.UNKNOWN, f"Check the wheel of {holders} instead.", stub)
    return BuildAnswer(
        target=str(wheel.path),
        kind=answer.BuildKind.WHEEL,
        capabilities=dict.fromkeys(CLIENTS, unknown),
        build=wheel.identity,
    )


def read_environment(prefix: Path, switch: str | None) -> BuildAnswer:
    candidates = [*prefix.glob("lib*/python3*/*-packages"), prefix / "Lib" / "site-packages"]
    folders = sorted({each.resolve() for each in candidates if (each / "tensorflow").is_dir()})
    if len(folders) > 1:
        raise UsageError(f"{prefix} holds TensorFlow for several Pythons. Leave out --static.")
    package = _read_package(contents.installed_files(folders[0])) if folders else None
    if package is None:
        raise UsageError(f"TensorFlow is not installed in the site-packages of {prefix}.")
    installed: dict[str, str] = {
        canonicalize_name(each.name or ""): each.version
        for each in distributions(path=[str(folders[0])])
    }
    version = next((installed[name] for name in filter(TENSORFLOW_NAME.fullmatch, installed)), None)
    names = [name for name in _PLUGINS if name in installed]
    plugins = [answer.Plugin(name=name, version=installed[name]) for name in names]
    told = answer.Identity(version=version)
    read = _answer(prefix, answer.BuildKind.ENVIRONMENT, package, told, switch)
    return read.model_copy(update={"plugins": tuple(plugins)})


def read_library(path: Path, switch: str | None) -> BuildAnswer:
    try:
        library = native.scan(path.name, contents.chunks_of(path))
        if not library.is_native:
            raise UsageError(f"{path} is not a native library for Linux, macOS or Windows.")
        capabilities = {scheme: _judge_alone(path, library, scheme, switch) for scheme in CLIENTS}
    except OSError as error:
        raise UsageError(f"{path}: cannot be read: {error.strerror}.") from error
    return BuildAnswer(
        target=str(path),
        kind=answer.BuildKind.LIBRARY,
        capabilities=capabilities,
        build=answer.Identity(git_revision=library.revision),
        variables={SWITCH: switch} if SWITCH in library.words else {},
        notes=("A program may load other libraries, with clients or registries of their own.",),
    )


def _read_package(files: Files) -> _Package | None:
    """None when TensorFlow's native code is not there."""
    root = next((name for name in contents.PACKAGES if _find(files, name, _BINDING)), None)
    if root is None:
        return None
    libraries = []
    for name in filter(None, (_find(files, root, pattern) for pattern in _MAIN_LIBRARIES)):
        libraries.append(native.scan(name, files[name]()))
        if CLIENTS["gs"] in libraries[-1].words:
            break
    name = _find(files, root, _GFILE_MODULE)
    gfile = contents.read_whole(files, name, megabytes=48)
    wrapper = "" if name else read_small_text(files, f"{root}/python/lib/io/file_io.py")
    has_module = name or "_pywrap_file_io" in wrapper
    recorded = _literals(read_small_text(files, f"{root}/python/platform/build_info.py"))
    revision = next(filter(None, (library.revision for library in libraries)), None)
    identity = answer.Identity(git_revision=revision, compiler=native.compiler_of(gfile))
    return _Package(
        libraries,
        gfile_module=native.scan(name, iter([gfile])) if gfile else None,
        gfile_shares_registry=native.shares_registry(gfile) if has_module else True,
        switch_loads_plugin=SWITCH in read_small_text(files, f"{root}/__init__.py"),
        identity=identity.with_cuda(recorded),
    )


def _find(files: Files, root: str, pattern: str) -> str:
    """A library may be there under several names. The one with a major version is loaded."""
    found = sorted(filter(re.compile(f"{root}/{pattern}").fullmatch, files))
    return min(found, key=lambda name: len(re.findall(r"\.\d+", name)) != 1, default="")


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


def _answer(
    path: Path, kind: answer.BuildKind, package: _Package, told: answer.Identity, switch: str | None
) -> BuildAnswer:
    return BuildAnswer(
        target=str(path),
        kind=kind,
        capabilities={scheme: _judge(package, scheme, switch) for scheme in CLIENTS},
        build=told.over(package.identity),
        variables={SWITCH: switch} if package.holder_of(SWITCH) else {},
    )


def _judge(package: _Package, scheme: str, switch: str | None) -> Capability:
    client = CLIENTS[scheme]
    holder = package.holder_of(client)
    if holder is None:
        return _absent(package, scheme)
    found = f"{holder.name} has the class {client}"
    if not package.holder_of(REGISTRY):
        return _needs_a_run(f"{found}, but no registry was found for it")
    if answer.is_on(switch) and SWITCH in holder.words:
        off = f"{found}, but {SWITCH}={switch} leaves it unregistered"
        if package.switch_loads_plugin:
            doubt = "the import then loads the tensorflow-io plugin, and fails if that is unfit"
            return by_reading(Status.UNKNOWN, answer.UNSET_SWITCH, off, doubt)
        return by_reading(Status.NO, answer.UNSET_SWITCH, off)
    module = package.gfile_module
    if package.gfile_shares_registry is None:
        doubt = "whether the module behind tf.io.gfile shares its registry cannot be read"
        return _needs_a_run(found, doubt)
    if module is None:
        return by_reading(Status.YES, None, found, "tf.io.gfile has no native module of its own")
    if package.gfile_shares_registry:
        shared = f"{module.name} imports Env::Default, so tf.io.gfile sees the same file systems"
        return by_reading(Status.YES, None, found, shared)
    own = f"{module.name} has its own WindowsEnv and does not import Env::Default"
    if client in module.words:
        return _needs_a_run(found, f"{own}, but has a copy of the client")
    unseen = f"{own}, so tf.io.gfile does not see the client"
    return by_reading(Status.PARTIAL, answer.fix_for_partial(scheme), found, unseen)


def _absent(package: _Package, scheme: str) -> Capability:
    """A name's absence counts only in libraries where names of its kind can be seen."""
    names = ", ".join(library.name for library in package.libraries)
    missing = f"the class {CLIENTS[scheme]} is not in {names}"
    if not package.holder_of(REGISTRY) or not all(each.is_native for each in package.libraries):
        doubt = "they are not all native libraries in which TensorFlow's classes can be read"
        return _needs_a_run(missing, doubt)
    if scheme == "gs" and (other := package.holder_of(GCS_BASE)):
        return _needs_a_run(missing, f"{other.name} has {GCS_BASE}")
    windows = package.libraries[0].is_for_windows
    return by_reading(Status.NO, answer.fix_for_missing(scheme, windows=windows), missing)


def _judge_alone(path: Path, library: Library, scheme: str, switch: str | None) -> Capability:
    """A library without its package is judged only as far as no other file has a say."""
    name = library.name
    is_binding = bool(_BINDING_ALONE.match(name))
    if REGISTRY not in library.words:
        return _needs_its_package(f"{name} does not hold TensorFlow's registry of file systems")
    if (name.startswith("_") or name.lower().endswith(".pyd")) and not is_binding:
        return _needs_its_package(f"{name} is a side module, whose copy of a client may go unused")
    found = _judge(_Package([library]), scheme, switch)
    said = found.evidence[0]
    if found.status is Status.YES:
        if is_binding and not _holds(path, _SWIG_GFILE):
            doubt = "whether tf.io.gfile shares its registry is up to another module"
            return _needs_its_package(said, doubt)
        return by_reading(Status.YES, None, f"{said}, and the registry")
    if found.status is Status.NO and path.resolve().name == f"{_FRAMEWORK}.so":
        is_installed = path.parent.name == "tensorflow"
        if is_installed and (
            package := _read_package(contents.installed_files(path.parent.parent))
        ):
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
    fix = "Run check-build, without --static, on a machine that can run this build."
    return by_reading(Status.UNKNOWN, fix, *evidence)


def _needs_its_package(*evidence: str) -> Capability:
    fix = "Check the wheel or the environment that this file belongs to."
    return by_reading(Status.UNKNOWN, fix, *evidence)
