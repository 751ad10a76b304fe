"""`check-build` on TensorFlow 2.14.1 itself, held against Bazel and against compiled code.

They download 270 MB, and compile TensorFlow's file systems with no network.
"""

import subprocess
import zipfile

import pytest

from harness.engine.backends.containers import create_container, output_of
from harness.engine.backends.docker import Docker
from harness.engine.config.platforms import host_platform
from harness.files import remove_tree
from harness.tools.build.builder import BuildFolder
from harness.tools.check_build.source.conda_tools import ensure_bazel
from tests.driver import COMMAND, OFFLINE, environment, harness_json, x86_only
from tests.integration import debian_tree
from tests.integration.debian_tree import BAZEL, SYSTEM_LIBS

pytestmark = [pytest.mark.slow, x86_only]

REPORTED = "File system scheme 'gs' not implemented (file: 'gs://bucket/file')"
# The probes are programs of one piece, which do not use libtensorflow_framework.
COMPILE = ("--config=monolithic", "--define=tsl_protobuf_header_only=false")
DEBIAN_12 = (
    "--per_file_copt=platform/cloud/@-I/usr/include/jsoncpp",
    "--per_file_copt=default/port.cc@-UTF_USE_SNAPPY",  # Its Snappy is older than the tree's.
)
QUICKLY = ("--copt=-O0", "--host_copt=-O0", "--jobs=1")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    tree, distdir = map(tmp_path_factory.mktemp, ("tensorflow", "distdir"))
    debian_tree.lay_out(tree, distdir)
    yield tree, distdir
    workspace = BuildFolder(tree).folder
    for folder in (tree, distdir, workspace):
        remove_tree(folder)
    workspace.with_suffix(".lock").unlink(missing_ok=True)


def gs(*arguments, **options):
    return harness_json("check-build", *arguments, **options).json["capabilities"]["gs"]


def test_the_archive_is_read_as_it_is_published():
    done = harness_json("check-build", debian_tree.archive(), "--config=opt", "--config=nogcp")
    answer = done.json["capabilities"]["gs"]
    assert (done.code, done.json["build"]["version"], answer["status"]) == (0, "2.14.1", "yes")
    assert "has no effect" in answer["evidence"][-1]


@pytest.mark.parametrize(
    ("library", "flag", "status", "read"),
    [
        ("linked", "--config=v2", "yes", "yes"),
        ("linked", "--config=nogcp", "yes", "yes"),
        ("linked", "--apple_platform_type=ios", "no", "no"),
        ("unlinked", "--config=v2", "no", "yes"),
    ],
)
def test_bazel_agrees_with_the_reading(local, source, library, flag, status, read):
    """Reading speaks of TensorFlow's core, so it differs for a program that leaves that out."""
    tree, distdir = source
    ensure_bazel(tree, BAZEL, host_platform())
    ask = ("--ask-bazel", "--bazel", BAZEL, "--library", f"//probe:{library}", "--env", SYSTEM_LIBS)
    answer = gs(tree, *ask, "--", f"--distdir={distdir}", flag, prefix=OFFLINE)
    assert (answer["status"], answer["read"]) == (status, read), answer
    assert answer["evidence"][0].startswith("Bazel finds")


@pytest.fixture
def base(engine):
    name = "tf-harness:system-libraries"
    debian = Docker(print).images.get("build", None)
    context = str(debian_tree.HERE)
    engine.images.build(
        path=context, tag=name, buildargs={"BASE": debian}, network_mode="host", rm=True
    )
    return name


def test_build_compiles_the_file_systems_and_they_do_as_was_read(engine, base, source, tmp_path):
    tree, distdir = source
    build = [*COMMAND, "build", tree, "--bazel", BAZEL, "--image", base, "--distdir", distdir]
    # conda-forge's Clang does not see the system's headers.
    build += ["--env", SYSTEM_LIBS, "--env", "TF_NEED_CLANG=0", "--offline", "--static"]
    for config in ("--config=v2", "--config=nogcp"):
        out = tmp_path / config.partition("=")[2]
        command = [*build, "--out", out, "--", *COMPILE, *DEBIAN_12, *QUICKLY, config]
        done = subprocess.run(command, env=environment(), capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr[-5000:]
        with zipfile.ZipFile(next(out.glob("*.whl"))) as wheel:
            wheel.extractall(out, ["linked", "unlinked"])
        printed, read = {}, {}
        for name in ("linked", "unlinked"):
            probe = (out / name).rename(out / f"{name}.so")
            probe.chmod(0o755)
            container = create_container(engine, base, ["/probe"], read_only={"/probe": probe})
            printed[name] = output_of(container)[0].decode().strip()
            read[name] = gs(probe)["status"]
        assert (gs(tree, config)["status"], printed["linked"]) == ("yes", "OK")
        assert printed["unlinked"].endswith(REPORTED)
        assert read == {"linked": "yes", "unlinked": "no"}
