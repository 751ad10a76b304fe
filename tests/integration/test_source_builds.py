"""Real Bazel on the miniature workspace: as the judge of our rc reading, and in `build`."""

import hashlib
import json
import os
import re
import subprocess
import tarfile

import pytest

from harness.engine.config.platforms import host_platform
from harness.files import remove_tree
from harness.tools.build.builder import BuildFolder
from harness.tools.check_build.source.conda_tools import ensure_bazel
from tests.driver import OFFLINE, harness, harness_json, x86_only
from tests.folders import commit_all, git, write
from tests.unit.tools.check_build.trees import BUILD_CONFIG, MINIATURE, OFF, ON, RULES, miniature

INDIRECT = """def tf_additional_core_deps():
    return ["//tensorflow/core/platform/cloud:%s_file_system" % "gcs"]
"""


@pytest.fixture(scope="module")
def bazel(tmp_path_factory):
    """One server for all the rules, since starting it is what takes time."""
    toolchain = ensure_bazel(MINIATURE, "7.7.1", host_platform())
    tree = miniature(tmp_path_factory.mktemp("tree"))
    root = tmp_path_factory.mktemp("bazel")
    variables = {
        "PATH": f"{toolchain}/bin:{os.defpath}",
        "HOME": str(tree / "home"),
        "USER": "test",
    }
    start = [toolchain / "bin/bazel-real", f"--output_user_root={root}", "--max_idle_secs=60"]

    def run(files, *arguments):
        write(tree, files)
        return subprocess.run(
            [*start, *arguments], cwd=tree, env=variables, capture_output=True, text=True
        )

    yield run
    run(next(iter(RULES.values())).files, "shutdown")
    remove_tree(root)


@x86_only
@pytest.mark.parametrize("name", RULES)
def test_bazel_follows_the_rules_that_the_reader_is_tested_on(bazel, name):
    rule = RULES[name]
    query = ["cquery", "--repository_disable_download", "deps(//tensorflow/core:framework)"]
    done = bazel(rule.files, *query, *rule.flags)
    if rule.gs is None:
        assert done.returncode in (2, 37), done.stderr  # A bad command; an unreadable file.
    else:
        assert done.returncode == 0, done.stderr
        assert (":gcs_file_system " in done.stdout) == (rule.gs == "yes")


@pytest.fixture
def tree(tmp_path):
    folder = miniature(tmp_path / "my tree")
    commit_all(folder)
    yield folder
    workspace = BuildFolder(folder).folder
    remove_tree(workspace)
    workspace.with_suffix(".lock").unlink(missing_ok=True)


@x86_only
def test_a_tree_becomes_a_checked_wheel_and_the_cache_is_kept(engine, tree, tmp_path):
    build = ("build", tree, "--out", tmp_path / "dist", "--offline", "--static")
    first = harness(*build, "--", "--config=opt")
    assert first.code == 0, first
    assert "has the class RetryingGcsFileSystem" in first.out
    (wheel,) = (tmp_path / "dist").glob("*.whl")
    manifest = json.loads(wheel.with_suffix(".manifest.json").read_text())
    assert manifest["sha256"] == hashlib.sha256(wheel.read_bytes()).hexdigest()
    assert (manifest["commit"], manifest["modified"]) == (git(tree, "rev-parse", "HEAD"), False)
    assert manifest["flags"][-1] == "--config=opt"
    assert manifest["toolchain"]["bazel"].startswith("7.7.1")
    assert manifest["toolchain"]["python"].startswith("Python 3.11")
    assert git(tree, "status", "--porcelain") == ""

    second = harness(*build, "--without-gs", "--", "--config=nogcp")
    assert second.code == 0, second
    assert "the class RetryingGcsFileSystem is not in" in second.out
    assert ("Extracting Bazel" in first.err, "Extracting Bazel" in second.err) == (True, False)


@x86_only
@pytest.mark.parametrize(
    ("configure", "code", "said"),
    [
        ("open('.tf_configure.bazelrc', 'w').write('build --config=nogcp')", 1, "Nothing was"),
        ("raise SystemExit('no such CUDA')", 3, "The configure step failed"),
    ],
)
def test_what_configure_does_can_stop_the_build(engine, tree, tmp_path, configure, code, said):
    write(tree, {"configure.py": configure})
    done = harness("build", tree, "--out", tmp_path / "dist", "--offline")
    assert (done.code, said in done.out + done.err) == (code, True), done
    assert not (tmp_path / "dist").exists()


@pytest.mark.slow
@x86_only
def test_variables_and_archives_reach_the_build_and_a_secret_is_kept_from_its_records(
    engine, tree, tmp_path
):
    write(tmp_path, {"extra/BUILD": 'exports_files(["extra.cc"])', "extra/extra.cc": ""})
    (distdir := tmp_path / "archives").mkdir()
    with tarfile.open(distdir / "extra.tar", "w") as archive:
        archive.add(tmp_path / "extra", ".")
    digest = hashlib.sha256((distdir / "extra.tar").read_bytes()).hexdigest()
    additions = {
        "WORKSPACE": 'load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")\n'
        f'http_archive(name = "extra", url = "https://a.invalid/extra.tar", sha256 = "{digest}")',
        "configure.py": 'print(os.environ["GREETING"], os.environ["TOKEN"], "was given")',
    }
    write(tree, {name: (tree / name).read_text() + text for name, text in additions.items()})
    rules = tree / "tensorflow/core/BUILD"
    rules.write_text(rules.read_text().replace('.cc"]', '.cc", "@extra//:extra.cc"]'))
    build = ("build", tree, "--out", tmp_path / "dist", "--offline", "--static")
    given = ("--distdir", distdir, "--env", "GREETING=hello", "--env", "TOKEN")
    done = harness(*build, *given, TOKEN="sesame-1234")
    assert (done.code, "hello *** was given" in done.err) == (0, True), done
    manifest = next((tmp_path / "dist").glob("*.json")).read_text()
    assert json.loads(manifest)["configure"]["GREETING"] == "hello"
    assert "sesame" not in done.out + done.err + manifest + BuildFolder(tree).log.read_text()


@pytest.mark.slow
@x86_only
@pytest.mark.parametrize(
    ("flags", "files", "status", "read", "said"),
    [
        ((), {}, "yes", "yes", "finds //"),
        (
            ("--config=nogcp", "--", "//tensorflow/tools/pip_package:wheel"),
            {},
            "no",
            "no",
            "finds no",
        ),
        (("--config=monolithic",), {}, "unknown", "unknown", "finds //"),
        ((), {".bazelrc.user": f"build {OFF}\ntest {ON}"}, "unknown", "no", "would not get"),
        ((), {BUILD_CONFIG: INDIRECT}, "yes", "unknown", "finds //"),
        (
            (),
            {"tensorflow/core/platform/cloud/BUILD": "fail('broken')"},
            "unknown",
            "yes",
            "broken",
        ),
    ],
)
def test_bazel_has_the_last_word_and_leaves_the_tree_alone(
    local, tree, flags, files, status, read, said
):
    ensure_bazel(tree, "7.7.1", host_platform())
    write(tree, files)
    before = git(tree, "status", "--porcelain")
    done = harness_json("check-build", tree, "--ask-bazel", "--bazel=7.7.1", *flags, prefix=OFFLINE)
    answer = done.json["capabilities"]["gs"]
    assert (answer["status"], answer["read"]) == (status, read), done
    assert said in answer["evidence"][0]
    assert done.code == (3 if status == "unknown" else 0)
    assert git(tree, "status", "--porcelain") == before


@pytest.mark.slow
def test_a_dry_run_names_a_bazel_that_can_be_had(tree):
    refused = harness("build", tree, "--dry-run", "--bazel", "7.6.99")
    assert refused.code == 3, refused
    offered = re.search(r"Give --bazel (\S+),", refused.err)[1]
    planned = harness("build", tree, "--dry-run", "--bazel", offered)
    assert (planned.code, f"{offered} can be had" in planned.out) == (0, True), planned


def test_a_tree_without_gs_and_a_dry_run_start_nothing(tree):
    refused = harness("build", tree, "--", "--config=nogcp")
    assert (refused.code, "Remove --config=nogcp" in refused.out) == (1, True), refused
    planned = harness("build", tree, "--dry-run", "--cuda", "10.2", "--image", "own-base")
    assert planned.code == 0, planned
    assert "TF_CUDA_VERSION=10.2" in planned.out
    assert "bazel build --config=cuda" in planned.out
    assert not BuildFolder(tree).folder.exists()
