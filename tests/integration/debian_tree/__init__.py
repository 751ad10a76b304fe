"""Debian's source of TensorFlow 2.14.1, and what its file systems need to compile offline."""

import hashlib
import shutil
import subprocess
import tarfile
import zipfile
from pathlib import Path

import pytest

from harness.engine.environments import folders
from tests.driver import ROOT, missing
from tests.folders import write
from tests.integration import published

HERE = Path(__file__).parent
BAZEL = "6.5.0"
SYSTEM_LIBS = (
    "TF_SYSTEM_LIBS=boringssl,com_github_grpc_grpc,com_google_absl,com_google_protobuf,"
    "com_googlesource_code_re2,curl,double_conversion,jsoncpp_git,nsync,snappy,zlib"
)

_KEPT = ROOT / ".nox" / "debian-tree"
_SOURCE = "tensorflow_2.14.1+dfsg.orig.tar.xz"
_SHA256 = "9dfff0627def4e999f66a80d0fb57fd0651d12d525dcd67d6c24f1e9bca72b93"
_WHEEL = "tensorflow_cpu-2.14.1-cp311-cp311-manylinux_2_17_x86_64.manylinux2014_x86_64.whl"
_RULES = {
    "bazel_skylib": ("bazel-skylib", "tools/skylib"),
    "rules_cc": ("bazel-rules-cc", "rules/cc"),
    "rules_java": ("bazel-rules-java", "rules/java"),
    "rules_proto": ("bazel-rules-proto", "rules/proto"),
}


def archive():
    """The source as Debian serves it. Bazel's rules are unpacked beside it."""
    folders.ensure(_KEPT, _download)
    with (_KEPT / _SOURCE).open("rb") as file:
        assert hashlib.file_digest(file, "sha256").hexdigest() == _SHA256
    return _KEPT / _SOURCE


def lay_out(tree, distdir):
    """The real tree with the files of overlay/, and the archives that their WORKSPACE names."""
    subprocess.run(["tar", "-xf", archive(), "-C", tree, "--strip-components=1"], check=True)
    shutil.copytree(HERE / "overlay", tree, dirs_exist_ok=True)
    with zipfile.ZipFile(published.wheel(_WHEEL)) as wheel:
        wanted = ("Eigen/", "unsupported/", "include/float8.h")
        headers = tuple(f"tensorflow/include/{name}" for name in wanted)
        wheel.extractall(distdir, [name for name in wheel.namelist() if name.startswith(headers)])
    contents = {name: _KEPT / "usr/share/bazel" / place for name, (_, place) in _RULES.items()}
    contents |= dict.fromkeys(("eigen_archive", "ml_dtypes"), distdir / "tensorflow/include")
    digests = {name: _pack(folder, distdir / f"{name}.tar") for name, folder in contents.items()}
    shutil.rmtree(distdir / "tensorflow")
    write(tree, {"probe/digests.bzl": f"DIGESTS = {digests}\n"})


def _pack(folder, file):
    with tarfile.open(file, "w") as packed:
        for path in sorted(folder.rglob("*")):
            if path.is_file() and not path.is_symlink():
                packed.add(path, path.relative_to(folder))
    return hashlib.sha256(file.read_bytes()).hexdigest()


def _download(damaged):
    """With a list of sources of its own, on the mirror that this machine uses."""
    if not shutil.which("apt-get"):
        missing("apt-get is not installed")
    ask = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
    mirrors = subprocess.check_output(ask, text=True).split() or missing("apt has no Debian mirror")
    signed = f"[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] {mirrors[0]}"
    lists = {"apt/sources.list": f"deb-src {signed} sid main\ndeb {signed} trixie main\n"}
    write(_KEPT, lists | {"apt/lists/partial/.keep": "", "apt/archives/partial/.keep": ""})
    _apt("update")
    _apt("source", "--download-only", "--tar-only", "tensorflow")
    if not (_KEPT / _SOURCE).exists():
        pytest.fail(f"Debian sid no longer has {_SOURCE}")
    _apt("download", *(package for package, _ in _RULES.values()))
    for package in _KEPT.glob("*.deb"):
        subprocess.run(["dpkg-deb", "--extract", package, _KEPT], check=True)
    shutil.rmtree(_KEPT / "apt")


def _apt(*arguments):
    own = _KEPT / "apt"
    places = {
        "Etc::sourcelist": own / "sources.list",
        "Etc::sourceparts": "-",
        "State::lists": own / "lists",
        "Cache": own,
    }
    options = [f"--option=Dir::{name}={place}" for name, place in places.items()]
    subprocess.run(["apt-get", "--quiet", *options, *arguments], cwd=_KEPT, check=True)
