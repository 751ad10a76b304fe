import pytest

from harness.builds.compiling.plan import plan_build
from harness.builds.compiling.request import BuildRequest
from harness.errors import UsageError
from tests.folders import write
from tests.unit.builds.trees import miniature


@pytest.fixture
def old_tree(tmp_path):
    tree = miniature(tmp_path)
    for name in ("tensorflow/tf_version.bzl", "requirements_lock_3_11.txt", ".bazelversion"):
        (tree / name).unlink()
    files = {
        "configure.py": "_TF_MAX_BAZEL_VERSION = '2.0.0'\n",
        "tensorflow/tools/pip_package/setup.py": "_VERSION = '2.2.0-rc3'\n",
        "tensorflow/tools/pip_package/BUILD": 'sh_binary(name = "build_pip_package")\n',
    }
    return write(tree, files)


@pytest.fixture
def new_tree(tmp_path):
    rc = (
        'build:cuda --repo_env=HERMETIC_CUDA_VERSION="12.5.1"\n'
        "build:cuda --repo_env=HERMETIC_CUDNN_VERSION=9.3.0\n"
        "build:cuda_wheel --copt=-w\n"
        "build:release --repo_env=CC=/usr/lib/llvm-18/bin/clang\n"
    )
    configure = "# TF_NEED_CLANG HERMETIC_CUDA_VERSION /usr/lib/llvm-9/bin/clang\n"
    return miniature(tmp_path, {".bazelrc": rc, "configure.py": configure})


def test_the_reports_build_is_planned_as_it_was_made(old_tree):
    plan = plan_build(
        old_tree, BuildRequest(python="3.6", cuda="10.2", cudnn="7.6.5", image="base")
    )
    assert (plan.version, plan.bazel, plan.python, plan.clang) == (
        "2.2.0-rc3",
        "2.0.0",
        "3.6",
        None,
    )
    assert (plan.variables["TF_CUDA_VERSION"], plan.variables["TF_CUDNN_VERSION"]) == (
        "10.2",
        "7.6.5",
    )
    assert plan.target.endswith(":build_pip_package")
    assert plan.flags == ("--config=cuda",)
    assert plan.packages_as_of


def test_tested_cuda_comes_from_the_table_when_the_tree_names_none(old_tree):
    assert plan_build(old_tree, BuildRequest(cuda="tested", image="base")).cuda == "10.1"


def test_a_tree_that_cannot_download_cuda_needs_an_image_with_it(old_tree):
    with pytest.raises(UsageError, match="--image"):
        plan_build(old_tree, BuildRequest(cuda="10.2"))


def test_a_new_tree_names_its_own_toolchain(new_tree):
    plan = plan_build(new_tree, BuildRequest(cuda="tested", flags=["--jobs=2"]))
    assert (plan.bazel, plan.python, plan.clang, plan.cuda) == ("7.7.1", "3.11", "18", "12.5.1")
    assert plan.variables["HERMETIC_CUDNN_VERSION"] == "9.3.0"
    assert plan.packages_as_of is None
    assert plan.flags == (
        *("--config=cuda", "--config=cuda_wheel"),
        *("--repo_env=WHEEL_NAME=tensorflow", "--jobs=2"),
    )


def test_a_downloaded_cuda_is_named_in_full(new_tree):
    assert plan_build(new_tree, BuildRequest(cuda="12.8")).cuda == "12.8.0"


@pytest.mark.parametrize(
    ("file", "message"),
    [(".bazelversion", "--bazel"), ("tensorflow/tools/pip_package/BUILD", "no target")],
)
def test_what_the_tree_does_not_say_is_asked_for(new_tree, file, message):
    (new_tree / file).unlink()
    with pytest.raises(UsageError, match=message):
        plan_build(new_tree, BuildRequest())
