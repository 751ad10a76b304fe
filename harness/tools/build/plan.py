"""Read a build's flags, and work out from them and the tree what it needs and what it will run."""

import contextlib
import datetime
import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from harness.engine.config.column import Recipe
from harness.engine.config.credentials import HIDDEN
from harness.engine.config.platforms import Platform, host_platform, parse_platform
from harness.engine.config.releases import Exact
from harness.engine.environments.cuda import pin_cuda
from harness.engine.environments.index import Index
from harness.engine.environments.releases import usual_python
from harness.engine.environments.tags import minor_of
from harness.errors import UsageError
from harness.tools.check_build.source.bazelrc import COMMAND_LINE, BazelOptions, UndefinedConfig
from harness.tools.check_build.source.conditions import plan_tree
from harness.tools.check_build.source.tree import (
    Commit,
    bazel_of,
    commit_of,
    is_source_tree,
    text_of,
    version_of,
)

DISTDIR = "/distdir"
"""Where the container has the user's archives."""

_PACKAGING = "tensorflow/tools/pip_package"
_PYTHON = ("HERMETIC_PYTHON_VERSION", "TF_PYTHON_VERSION")
_OURS = ("HOME", "PATH", "PYTHON_BIN_PATH", "TOOLCHAIN", "USER")
# `configure` asks about each of these that is not set, and some default to yes.
_DECLINED = (
    *("TF_NEED_ROCM", "TF_NEED_TENSORRT", "TF_NEED_OPENCL_SYCL", "TF_NEED_MPI"),
    *("TF_DOWNLOAD_CLANG", "TF_SET_ANDROID_WORKSPACE", "TF_CONFIGURE_IOS"),
)
_ALWAYS_NEEDED = ("numpy", "packaging", "requests", "setuptools", "six", "wheel")
_NEEDED_IF_NAMED = ("keras-applications", "keras-preprocessing", "opt-einsum")


@dataclass(frozen=True)
class BuildRequest:
    """What the user has set. None leaves it to the tree."""

    bazel: str | None = None
    python: str | None = None
    cuda: str | None = None
    cudnn: str | None = None
    compute_capabilities: str | None = None
    image: str | None = None
    flags: Sequence[str] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    secrets: Collection[str] = ()
    """The names of those variables whose values were not typed, and are never shown."""
    distdir: Path | None = None
    out: Path = Path("dist")
    without_gs: bool = False
    offline: bool = False
    static: bool = False
    dry_run: bool = False


@dataclass(frozen=True)
class BuildPlan:
    request: BuildRequest = field(repr=False)  # It holds the secrets.
    tree: Path
    version: str | None
    commit: str | None
    bazel: str
    """A version, or the path of a program."""
    python: str
    clang: str | None
    """A major version. None is the image's GCC, or a compiler that the tree downloads."""
    own_compiler: bool
    """Whether the tree downloads one."""
    cuda: str | None
    packages: tuple[str, ...]
    """For a tree that takes NumPy and the like from the Python that runs it."""
    packages_as_of: datetime.date | None
    variables: dict[str, str]
    """The answers to `configure` and the user's variables, as they may be shown."""
    target: str
    flags: tuple[str, ...]

    @property
    def environment(self) -> dict[str, str]:
        return {**self.variables, **self.request.variables}

    @property
    def has_own_bazel(self) -> bool:
        return Path(self.bazel).is_absolute()


def plan_build(tree: Path, request: BuildRequest, index: Index | None = None) -> BuildPlan:
    """`index` dates a tree that has no commit."""
    if not is_source_tree(tree):
        raise UsageError(
            f"{tree} is not a TensorFlow source tree: it has no tensorflow/ beside a WORKSPACE."
        )
    if taken := sorted(request.variables.keys() & _OURS):
        raise UsageError(f"--env: {taken[0]} is set by the build itself.")
    tree = tree.resolve()
    version, commit = version_of(tree), commit_of(tree)
    release = _release(version)
    configure = text_of(tree / "configure.py")
    cuda = _cuda_variables(tree, request, release, hermetic="HERMETIC_CUDA_VERSION" in configure)
    options = _options(tree, *request.flags) or _options(tree) or BazelOptions(())
    python = _python(tree, release, request, options)
    minor = _minor(python)
    own_compiler = options.variable("USE_HERMETIC_CC_TOOLCHAIN") == "1"
    declines_clang = request.variables.get("TF_NEED_CLANG") == "0"
    clang = None if own_compiler or declines_clang else _clang(tree, configure)
    target = _target(tree)
    flags = _cuda_flags(tree, own_compiler) if cuda else []
    if target.endswith(":wheel"):
        flags.append(f"--repo_env=WHEEL_NAME=tensorflow{'' if cuda else '_cpu'}")
    outranking = [name for name in _PYTHON if options.variable(name) not in (None, minor)]
    flags += [f"--repo_env={name}={minor}" for name in outranking]  # An rc file beats a variable.
    if request.distdir:
        flags.append(f"--distdir={DISTDIR}")
    answers = dict.fromkeys(_DECLINED, "0") | {
        "TF_NEED_GCP": "1",
        "TF_NEED_CUDA": str(int(bool(cuda))),
        **dict.fromkeys(("TF_NEED_CLANG", "TF_CUDA_CLANG"), str(int(bool(clang)))),
        **dict.fromkeys(_PYTHON, minor),
    }
    shown = {**request.variables, **dict.fromkeys(request.secrets, HIDDEN)}
    brings_python = bool(_locked_pythons(tree))
    return BuildPlan(
        request=request,
        tree=tree,
        version=version,
        commit=commit.hash if commit else None,
        bazel=request.bazel or bazel_of(tree),
        python=python,
        clang=clang,
        own_compiler=own_compiler,
        cuda=next((value for name, value in cuda.items() if name.endswith("_CUDA_VERSION")), None),
        packages=() if brings_python else _requirements(tree),
        packages_as_of=None if brings_python else _month(commit, release, index),
        variables=answers | cuda | shown,
        target=target,
        flags=(*flags, *request.flags),
    )


def build_platform() -> Platform:
    return parse_platform(f"linux-{host_platform().machine}")


def _requirements(tree: Path) -> tuple[str, ...]:
    """Each within the bounds of the tree's `setup.py`, since a later NumPy breaks the compile."""
    setup = text_of(tree / _PACKAGING / "setup.py")
    listed = re.search(r"(?ms)^REQUIRED_PACKAGES = \[(.*?)^\]", setup)
    stated = []
    for _, text in re.findall(r"""(?m)^\s*(['"])(.+)\1,""", listed[1] if listed else ""):
        with contextlib.suppress(InvalidRequirement):
            stated.append(Requirement(text))
    needed = (*_ALWAYS_NEEDED, *_NEEDED_IF_NAMED)
    wanted = [each for each in stated if canonicalize_name(each.name) in needed]
    return tuple(sorted({*_ALWAYS_NEEDED, *map(str, wanted)}))


def _month(commit: Commit | None, release: Version | None, index: Index | None) -> datetime.date:
    """Not the day, or each new commit would bring a new toolchain and lose Bazel's cache."""
    day = commit.day if commit else datetime.date.today()
    if not commit and index and release:
        files = (each for each in index.wheels("tensorflow") if each.version >= release)
        later = [(each.version, each.uploaded.date()) for each in files if each.uploaded]
        day = min(later)[1] if later else day
    return day.replace(day=1)


def _options(tree: Path, *flags: str) -> BazelOptions | None:
    """Without the tree's own .tf_configure.bazelrc, which the build replaces."""
    try:
        return plan_tree(tree, flags, build_platform(), users_rc=False, answers={}).options
    except UndefinedConfig:
        return None


def _release(version: str | None) -> Version | None:
    try:
        return Version(version or "")
    except InvalidVersion:
        return None


def _python(tree: Path, release: Version | None, given: BuildRequest, options: BazelOptions) -> str:
    typed = BazelOptions(tuple(each for each in options.ordered if each.place == COMMAND_LINE))
    asked = [given.python, typed.variable(*_PYTHON), *map(given.variables.get, _PYTHON)]
    if len(minors := sorted({_minor(each) for each in asked if each})) > 1:
        raise UsageError(f"Python {' and '.join(minors)} are both asked for. Give only --python.")
    named = next(filter(None, [*asked, options.variable(*_PYTHON)]), None)
    locked = _locked_pythons(tree)
    if named and re.fullmatch(r"3\.\d+(\.\d+)?", named):
        if locked and minor_of(named) not in locked:
            raise UsageError(
                f"--python: the tree has no requirements lock for {_minor(named)}. "
                f"Choose from: {', '.join(f'3.{minor}' for minor in locked)}."
            )
        return named
    if given.python:
        raise UsageError(f"--python: a build needs Python 3, not {given.python}.")
    if not release:
        raise UsageError(f"{tree} does not state its version. Choose a Python with --python.")
    usual = usual_python(release)
    return f"3.{min(locked, key=lambda minor: abs(minor - usual), default=usual)}"


def _minor(python: str) -> str:
    return ".".join(python.split(".")[:2])


def _locked_pythons(tree: Path) -> list[int]:
    locks = (file.stem.rpartition("_")[2] for file in tree.glob("requirements_lock_3_*.txt"))
    return sorted(int(minor) for minor in locks if minor.isdecimal())


def _cuda_flags(tree: Path, own_compiler: bool) -> list[str]:
    """A downloaded compiler is a Clang, which `configure` selects only when given one's path."""
    extras = ["cuda_clang", "cuda_wheel"] if own_compiler else ["cuda_wheel"]
    flags = (f"--config={name}" for name in extras)
    return ["--config=cuda", *(flag for flag in flags if _options(tree, flag))]


def _clang(tree: Path, configure: str) -> str | None:
    """The newest that the tree's own release settings name, if its `configure` offers Clang."""
    named = re.findall(r"/llvm-(\d+)/bin/clang", text_of(tree / ".bazelrc") + configure)
    return max(named, key=int) if named and "TF_NEED_CLANG" in configure else None


def _target(tree: Path) -> str:
    rules = text_of(tree / _PACKAGING / "BUILD")
    for name in ("wheel", "build_pip_package"):
        if re.search(rf'name\s*=\s*"{name}"', rules):
            return f"//{_PACKAGING}:{name}"
    raise UsageError(f"{tree / _PACKAGING / 'BUILD'} has no target that makes a wheel.")


def _cuda_variables(
    tree: Path, request: BuildRequest, release: Version | None, *, hermetic: bool
) -> dict[str, str]:
    if request.cuda is None:
        if request.cudnn or request.compute_capabilities:
            raise UsageError("--cudnn and --compute-capabilities need --cuda.")
        return {}
    if not hermetic and not request.image:
        raise UsageError(
            "This tree compiles with an installed CUDA toolkit. Name a base image that has it "
            "and cuDNN, such as one of NVIDIA's `devel` images, with --image."
        )
    cuda, cudnn = request.cuda, request.cudnn
    if cuda == "tested":
        cuda, usual_cudnn = _tested_cuda(tree, release)
        cudnn = cudnn or usual_cudnn
    if hermetic:  # These are looked up by their whole version.
        cuda, cudnn = _in_full(cuda), cudnn and _in_full(cudnn)
    values = {
        "CUDA_VERSION": cuda,
        "CUDNN_VERSION": cudnn,
        "CUDA_COMPUTE_CAPABILITIES": request.compute_capabilities,
    }
    prefix = "HERMETIC" if hermetic else "TF"
    return {f"{prefix}_{name}": value for name, value in values.items() if value}


def _tested_cuda(tree: Path, release: Version | None) -> tuple[str, str | None]:
    options = _options(tree, "--config=cuda")
    if options and (own := options.variable("HERMETIC_CUDA_VERSION")):
        return own, options.variable("HERMETIC_CUDNN_VERSION")
    listed = pin_cuda(Recipe(Exact(release), cuda="tested")) if release else None
    if listed is None or listed == "tested":
        raise UsageError("Which CUDA this tree was tested with is not on record. Give a version.")
    return listed, None


def _in_full(version: str) -> str:
    return version + ".0" * (2 - version.count("."))


def parse_distdir(text: str) -> Path:
    folder = Path(os.path.expanduser(text)).resolve()
    if not (text and folder.is_dir()):
        raise ValueError(f"'{text}' is not a folder.")
    for file in sorted(folder.iterdir()):
        if file.is_symlink() and os.sep in os.readlink(file):
            raise ValueError(f"{file} is a link that the container cannot follow. Copy the file.")
    return folder


def parse_toolkit(text: str) -> str | None:
    """Unlike a matrix's CUDA, it may have a patch number: newer trees download by it."""
    value = text.strip().lower().removeprefix("v")
    if value not in ("none", "tested") and not re.fullmatch(r"\d{1,2}\.\d{1,2}(\.\d+)?", value):
        raise ValueError(f"'{text}' is not a CUDA version. Write none, tested, 10.2 or 12.5.1.")
    return None if value == "none" else value


def parse_cudnn(text: str) -> str:
    if not re.fullmatch(r"\d{1,2}(\.\d+){0,3}", text.strip()):
        raise ValueError(f"'{text}' is not a cuDNN version. Write it as 7.6.5.")
    return text.strip()


def parse_capabilities(text: str) -> str:
    listed = text.lower().replace(",", " ").split()
    if not listed or not all(re.fullmatch(r"\d+\.\d|(sm|compute)_\d+[a-z]?", c) for c in listed):
        raise ValueError(f"'{text}' is not a list like 6.1,7.5 or sm_80,compute_90.")
    return ",".join(listed)
