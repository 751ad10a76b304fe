"""Work out, from the tree and the flags, what a build needs and what it will run."""

import datetime
import re
from pathlib import Path

from packaging.version import InvalidVersion, Version

from harness.builds.answer import Answer
from harness.builds.compiling.request import BuildRequest
from harness.builds.source import revision
from harness.builds.source.bazelrc import read_rc_files
from harness.builds.source.layout import is_source_tree, text_of
from harness.builds.source.options import BazelOptions, UndefinedConfig, effective_options
from harness.builds.source.reading import read_tree
from harness.config.column import Recipe
from harness.config.platforms import host_platform, parse_platform
from harness.config.releases import Exact
from harness.environments.cuda import pin_cuda
from harness.environments.releases import usual_python
from harness.errors import UsageError
from harness.results.records import Record

_PACKAGING = "tensorflow/tools/pip_package"
# `configure` asks about each of these that is not set, and some default to yes.
_DECLINED = (
    *("TF_NEED_ROCM", "TF_NEED_TENSORRT", "TF_NEED_OPENCL_SYCL", "TF_NEED_MPI"),
    *("TF_DOWNLOAD_CLANG", "TF_SET_ANDROID_WORKSPACE", "TF_CONFIGURE_IOS"),
)


class BuildPlan(Record):
    tree: Path
    version: str | None
    commit: str | None
    bazel: str
    """A version, or the path of a program."""
    python: str
    clang: str | None
    """A major version. None is the image's GCC, or a compiler that the tree downloads."""
    cuda: str | None
    image: str | None
    packages_as_of: datetime.date | None
    """For a tree that takes NumPy and the like from the Python that runs it."""
    variables: dict[str, str]
    """The answers to `configure`."""
    target: str
    flags: tuple[str, ...]


def plan_build(tree: Path, request: BuildRequest) -> BuildPlan:
    if not is_source_tree(tree):
        raise UsageError(
            f"{tree} is not a TensorFlow source tree: it has no tensorflow/ beside a WORKSPACE."
        )
    tree = tree.resolve()
    version, commit = revision.version_of(tree), revision.commit_of(tree)
    configure = text_of(tree / "configure.py")
    cuda = _cuda_variables(tree, request, version, hermetic="HERMETIC_CUDA_VERSION" in configure)
    python = request.python or _python(tree, version)
    clang = _clang(tree, configure)
    brings_python = any(tree.glob("requirements_lock_3_*.txt"))
    minor = ".".join(python.split(".")[:2])
    target = _target(tree)
    flags = ["--config=cuda"] * bool(cuda)
    if cuda and _options(tree, "--config=cuda_wheel"):
        flags.append("--config=cuda_wheel")
    if target.endswith(":wheel"):
        flags.append(f"--repo_env=WHEEL_NAME=tensorflow{'' if cuda else '_cpu'}")
    answers = dict.fromkeys(_DECLINED, "0") | {
        "TF_NEED_GCP": "1",
        "TF_NEED_CUDA": str(int(bool(cuda))),
        **dict.fromkeys(("TF_NEED_CLANG", "TF_CUDA_CLANG"), str(int(bool(clang)))),
        **dict.fromkeys(("TF_PYTHON_VERSION", "HERMETIC_PYTHON_VERSION"), minor),
    }
    return BuildPlan(
        tree=tree,
        version=version,
        commit=commit and commit.hash,
        bazel=request.bazel or _bazel(tree, configure),
        python=python,
        clang=clang,
        cuda=next((value for name, value in cuda.items() if name.endswith("_CUDA_VERSION")), None),
        image=request.image,
        packages_as_of=None if brings_python else _month(commit),
        variables=answers | cuda,
        target=target,
        flags=(*flags, *request.flags),
    )


def check_unconfigured(plan: BuildPlan) -> Answer | str:
    """What the tree will give, or which config it lacks until `configure` has run."""
    platform = parse_platform(f"linux-{host_platform().machine}")
    try:
        return read_tree(plan.tree, plan.flags, platform, users_rc=False)
    except UndefinedConfig as undefined:
        if not (plan.tree / "configure.py").is_file():
            raise
        return str(undefined)


def _month(commit: revision.Commit | None) -> datetime.date:
    """Not the day, or each new commit would bring a new toolchain and lose Bazel's cache."""
    return (commit.day if commit else datetime.date.today()).replace(day=1)


def _options(tree: Path, *flags: str) -> BazelOptions | None:
    try:
        return effective_options(read_rc_files(tree, users_too=False), flags, "linux")
    except UndefinedConfig:
        return None


def _release(version: str | None) -> Version | None:
    try:
        return Version(version or "")
    except InvalidVersion:
        return None


def _bazel(tree: Path, configure: str) -> str:
    pinned = re.match(r"\s*(\d[\w.]*)", text_of(tree / ".bazelversion"))
    if found := pinned or re.search(r"""_TF_MAX_BAZEL_VERSION = ['"](\d[\d.]*)""", configure):
        return found[1]
    raise UsageError(f"{tree} has no .bazelversion that names a version. Give one with --bazel.")


def _python(tree: Path, version: str | None) -> str:
    options = _options(tree)
    named = options and options.variable("HERMETIC_PYTHON_VERSION", "TF_PYTHON_VERSION")
    if named and re.fullmatch(r"3\.\d+", named):
        return named
    if not (release := _release(version)):
        raise UsageError(f"{tree} does not state its version. Choose a Python with --python.")
    usual = usual_python(release)
    locks = (file.stem.rpartition("_")[2] for file in tree.glob("requirements_lock_3_*.txt"))
    offered = sorted(int(minor) for minor in locks if minor.isdecimal())
    return f"3.{min(offered, key=lambda minor: abs(minor - usual), default=usual)}"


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
    tree: Path, request: BuildRequest, version: str | None, *, hermetic: bool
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
        cuda, usual_cudnn = _tested_cuda(tree, version)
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


def _tested_cuda(tree: Path, version: str | None) -> tuple[str, str | None]:
    options = _options(tree, "--config=cuda")
    if options and (own := options.variable("HERMETIC_CUDA_VERSION")):
        return own, options.variable("HERMETIC_CUDNN_VERSION")
    release = _release(version)
    listed = pin_cuda(Recipe(Exact(release), cuda="tested")) if release else None
    if listed is None or listed == "tested":
        raise UsageError("Which CUDA this tree was tested with is not on record. Give a version.")
    return listed, None


def _in_full(version: str) -> str:
    return version + ".0" * (2 - version.count("."))
