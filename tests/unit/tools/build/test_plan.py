import datetime
from types import SimpleNamespace

import pytest
from packaging.version import Version

from harness.engine.environments.index import Published
from harness.errors import UsageError
from harness.tools.build.pipeline import check_unconfigured
from harness.tools.build.plan import BuildRequest, parse_distdir, plan_build
from tests.folders import write
from tests.unit.tools.check_build.trees import ASKING, miniature, opting_in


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


def foreseen(tree, **asked):
    plan = plan_build(tree, BuildRequest(**asked))
    return check_unconfigured(plan, print).capabilities["gs"].status


@pytest.mark.parametrize("script", ASKING)
def test_a_tree_is_checked_with_the_answers_that_configure_will_get(tmp_path, script):
    tree = opting_in(tmp_path, script)
    assert foreseen(tree) == "yes"
    assert foreseen(tree, variables={"TF_NEED_GCP": "0"}) == "no"
    assert foreseen(tree, flags=["--define=with_gcp_support=false"]) == "no"


def test_what_an_earlier_configure_wrote_does_not_count(tmp_path):
    stale = "build --config=nogcp --repo_env=TF_PYTHON_VERSION=3.9"
    assert foreseen(miniature(tmp_path, {".tf_configure.bazelrc": stale})) == "yes"


def test_a_config_that_configure_cannot_define_is_refused_at_once(tmp_path):
    assert foreseen(miniature(tmp_path), flags=["--config=opt", "--config=nogcp"]) == "no"
    with pytest.raises(UsageError, match="Did you mean 'nogcp'"):
        foreseen(tmp_path, flags=["--config=nogpc"])


def test_build_requirements_keep_to_the_bounds_of_setup_py(old_tree):
    lines = ["'numpy >= 1.16.0, < 1.19.0',", "# 'six < 1',", "'opt_einsum >= 2.3',", "'gast',"]
    setup = "_VERSION = '1.15.5'\nREQUIRED_PACKAGES = [\n" + "\n".join(lines) + "\n]\n"
    write(old_tree, {"tensorflow/tools/pip_package/setup.py": setup})
    packages = set(plan_build(old_tree, BuildRequest()).packages)
    assert {"numpy<1.19.0,>=1.16.0", "opt_einsum>=2.3", "six"} <= packages
    assert not packages & {"gast", "six<1", "keras-applications"}


def test_a_tree_without_a_commit_is_dated_by_its_release(old_tree):
    days = {"2.1.0": (2020, 1, 8), "2.2.0": (2020, 5, 7), "2.1.4": (2021, 6, 1)}
    files = [
        Published("tensorflow", Version(version), frozenset(), datetime.datetime(*day))
        for version, day in days.items()
    ]
    plan = plan_build(old_tree, BuildRequest(), SimpleNamespace(wheels=lambda name: files))
    assert plan.packages_as_of == datetime.date(2020, 5, 1)


def test_a_tree_that_downloads_its_compiler_is_given_none(new_tree):
    rc = (new_tree / ".bazelrc").read_text() + (
        "build --repo_env USE_HERMETIC_CC_TOOLCHAIN=1\n"
        "build:clang_local --repo_env USE_HERMETIC_CC_TOOLCHAIN=0\n"
        "build:cuda_clang --copt=-w\n"
    )
    write(new_tree, {".bazelrc": rc})
    plan = plan_build(new_tree, BuildRequest(cuda="tested"))
    assert (plan.own_compiler, plan.clang, plan.variables["TF_NEED_CLANG"]) == (True, None, "0")
    assert "--config=cuda_clang" in plan.flags
    local = plan_build(new_tree, BuildRequest(flags=["--config=clang_local"]))
    assert (local.own_compiler, local.clang) == (False, "18")


@pytest.mark.parametrize(
    "asked",
    [
        {"python": "3.8"},
        {"flags": ["--repo_env=HERMETIC_PYTHON_VERSION=3.8"]},
        {"variables": {"TF_PYTHON_VERSION": "3.8"}},
    ],
)
def test_a_python_that_the_tree_has_no_lock_for_is_refused(new_tree, asked):
    with pytest.raises(UsageError, match=r"no requirements lock for 3\.8\. Choose from: 3\.11\."):
        plan_build(new_tree, BuildRequest(**asked))


def test_the_python_that_is_asked_for_outranks_the_rc_files(new_tree):
    rc = "build --repo_env=HERMETIC_PYTHON_VERSION=3.11"
    write(new_tree, {".bazelrc": rc, "requirements_lock_3_12.txt": ""})
    plan = plan_build(new_tree, BuildRequest(python="3.12"))
    assert "--repo_env=HERMETIC_PYTHON_VERSION=3.12" in plan.flags


def test_variables_outrank_our_answers_and_a_secret_is_in_no_record(new_tree):
    variables = {"TF_NEED_CLANG": "0", "TF_NEED_MPI": "1", "TOKEN": "sesame-1234"}
    plan = plan_build(new_tree, BuildRequest(variables=variables, secrets=["TOKEN"]))
    assert variables.items() <= plan.environment.items()
    assert plan.clang is None
    assert (plan.variables["TOKEN"], "sesame" in repr(plan)) == ("***", False)
    with pytest.raises(UsageError, match="HOME is set by the build"):
        plan_build(new_tree, BuildRequest(variables={"HOME": "/"}))


def test_a_distdir_must_be_a_folder(tmp_path):
    assert parse_distdir(str(tmp_path)) == tmp_path.resolve()
    with pytest.raises(ValueError, match="not a folder"):
        parse_distdir(str(tmp_path / "absent"))
