import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from harness.engine.config.platforms import Platform
from harness.errors import UsageError
from harness.tools.check_build.source.bazelrc import split_line, without_targets
from harness.tools.check_build.source.conditions import plan_tree
from harness.tools.check_build.source.verdict import read_tree
from tests.folders import write
from tests.unit.tools.check_build.trees import BUILD_CONFIG, OFF, RULES, miniature, opting_in

GCS = '["//tensorflow/core/platform/cloud:gcs_file_system"]'


@pytest.fixture
def tree(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    return miniature(tmp_path)


def gs(tree, *flags, platform=Platform.LINUX_X86_64):
    return read_tree(plan_tree(tree, flags, platform)).capabilities["gs"]


def deciding(expression):
    return f"def tf_additional_core_deps():\n    return {expression}\n"


def setting(name, fields, rule="config_setting"):
    return f'{rule}(name = "{name}", {fields})\n'


@pytest.mark.parametrize("name", RULES)
def test_rc_files_are_read_by_bazels_rules(tree, name):
    rule = RULES[name]
    write(tree, rule.files)
    if rule.gs is None:
        with pytest.raises(UsageError, match=r"(\.bazelrc(\.user)?:1|the command line): "):
            gs(tree, *rule.flags)
    else:
        assert gs(tree, *rule.flags).status == rule.gs


def test_a_no_names_each_line_that_decides_it_and_a_fix_that_works(tree):
    write(tree, {".tf_configure.bazelrc": "build --copt=-w\nbuild --config=nogcp\n"})
    answer = gs(tree)
    evidence = "\n".join(answer.evidence)
    for place in (f"{BUILD_CONFIG}:8", "tensorflow/BUILD:3", "(.bazelrc:6)"):
        assert place in evidence
    assert answer.advice.startswith("Remove --config=nogcp from .tf_configure.bazelrc:2, or add")
    assert gs(tree, answer.advice.split("or add ")[1].split()[0]).status == "yes"


def test_an_old_tree_is_off_until_its_gcp_config_is_selected(tree):
    select = f'select({{"//tensorflow:with_gcp_support": {GCS}, "//conditions:default": []}})'
    build = setting("with_gcp_support", 'values = {"define": "with_gcp_support=true"}')
    rc = "build:gcp --define with_gcp_support=true"
    write(tree, {BUILD_CONFIG: deciding(select), "tensorflow/BUILD": build, ".bazelrc.user": rc})
    assert gs(tree).status == "no"
    assert "--define=with_gcp_support=true" in gs(tree).advice
    assert gs(tree, "--config=gcp").status == "yes"


def test_the_narrower_of_two_conditions_wins(tree):
    select = f'select({{"//tensorflow:on": {GCS}, "//tensorflow:on_windows": []}})'
    build = setting("on", 'define_values = {"gcp": "1"}')
    build += setting("on_windows", 'define_values = {"gcp": "1"}, values = {"cpu": "x64_windows"}')
    write(tree, {BUILD_CONFIG: deciding(select), "tensorflow/BUILD": build})
    assert gs(tree, "--define=gcp=1").status == "yes"
    assert gs(tree, "--define=gcp=1", platform=Platform.WINDOWS_X86_64).status == "no"
    assert gs(tree).status == "unknown"


@pytest.fixture(
    params=[
        ("tensorflow/tsl", "//tensorflow/tsl", "tensorflow/tsl"),
        ("third_party/xla/third_party/tsl/tsl", "//tsl", "third_party/xla/third_party/tsl/tsl"),
        ("third_party/xla/third_party/tsl/tsl", "@xla//xla/tsl", "third_party/xla/xla/tsl"),
        ("third_party/xla/xla/tsl", "@local_xla//xla/tsl", "third_party/xla/xla/tsl"),
    ]
)
def new_tree(tree, request):
    folder, label, package = request.param
    branches = "".join(f'clean_dep("{label}:{name}"): [], ' for name in ("ios", "s390x"))
    build = setting(
        "ios",
        'constraint_values = if_google(["@platforms//os:ios"], []), '
        'values = dict(if_oss({"apple_platform_type": "ios"}, {}))',
    )
    build += setting("s390x", 'match_any = [":z"]', "selects.config_setting_group")
    build += setting("z", 'constraint_values = ["@platforms//cpu:s390x"]')
    (tree / BUILD_CONFIG).unlink()
    function = deciding(f'select({{{branches} "//conditions:default": {GCS}}})')
    return write(
        tree, {f"{folder}/platform/default/build_config.bzl": function, f"{package}/BUILD": build}
    )


def test_a_new_tree_ignores_nogcp_and_the_answer_says_so(new_tree):
    answer = gs(new_tree, "--config=nogcp")
    assert answer.status == "yes"
    assert "has no effect" in answer.evidence[-1]


def test_a_new_tree_follows_the_target_platform(new_tree):
    assert gs(new_tree, "--apple_platform_type=ios").status == "no"
    assert gs(new_tree, "--platforms=//some:board").status == "unknown"
    assert gs(new_tree, "--cpu=s390x").status == "unknown"


def test_no_define_is_offered_for_a_platform_that_is_left_out(tree):
    for answer in (gs(tree, "--config=android"), gs(tree, platform=Platform.WINDOWS_X86_64)):
        assert answer.status == "no"
        assert answer.advice.startswith("No define")


def test_a_linked_client_is_not_yes_where_gfile_may_not_see_it(tree):
    write(tree, {BUILD_CONFIG: deciding(GCS)})
    windows = {"platform": Platform.WINDOWS_X86_64}
    assert gs(tree, "--config=monolithic").status == "unknown"
    assert gs(tree, **windows).status == "unknown"
    assert gs(tree, "--repo_env=USE_PYWRAP_RULES=True", **windows).status == "yes"
    write(tree, {"tensorflow/python/lib/io/file_io.i": ""})
    assert gs(tree, "--config=monolithic").status == "yes"


@pytest.mark.parametrize(
    "files",
    [
        {BUILD_CONFIG: ""},
        {BUILD_CONFIG: "def broken(:"},
        {BUILD_CONFIG: deciding("[]")},
        {BUILD_CONFIG: deciding(f"if_cloud({GCS})")},
        {BUILD_CONFIG: deciding(f'select({{"@other//:x": [], "//conditions:default": {GCS}}})')},
        {"tensorflow/BUILD": ""},
        {"tensorflow/tsl/platform/default/build_config.bzl": deciding("more()")},
        {".bazelrc.user": "try-import-if-bazel-version >=9.0.0 %workspace%/other"},
    ],
)
def test_what_cannot_be_evaluated_is_unknown(tree, files):
    assert gs(write(tree, files)).status == "unknown"


def test_a_configure_file_that_nothing_imports_is_not_read(tree):
    write(tree, {".bazelrc": "", ".tf_configure.bazelrc": f"build {OFF}"})
    answer = read_tree(plan_tree(tree, (), Platform.LINUX_X86_64))
    assert answer.capabilities["gs"].status == "yes"
    assert "No rc file imports" in answer.notes[0]


def test_cuda_is_read_from_what_configure_wrote(tree):
    lines = ['TF_CUDA_VERSION="10.2"', "TF_CUDNN_VERSION=7", "TF_CUDA_COMPUTE_CAPABILITIES=6.1,7.5"]
    write(tree, {".tf_configure.bazelrc": "".join(f"build --action_env {x}\n" for x in lines)})
    assert read_tree(plan_tree(tree, (), Platform.LINUX_X86_64)).build.cuda_build is False
    build = read_tree(plan_tree(tree, ["--config=cuda"], Platform.LINUX_X86_64)).build
    assert (build.cuda, build.cudnn, build.compute_capabilities) == ("10.2", "7", ("6.1", "7.5"))


@given(st.lists(st.text(" \t\"'\\#=-aé", min_size=1), max_size=5), st.sampled_from(["", '"', "'"]))
def test_any_words_that_are_escaped_read_back_the_same(words, quote):
    escaped = [quote + re.sub(r"\W", r"\\\g<0>", word) + quote for word in words]
    assert split_line(" ".join(escaped) + " # a comment") == words


RC_PIECES = ["build", "build:a", "common", "import", "try-import", ".bazelrc", "%workspace%/", "/"]
RC_PIECES += ["--config", "--define", "=", "a", "no_gcp_support", "true", "--copt", "--", ":"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from([*RC_PIECES, *"    \n\n\r\\#'\"\0é"]), max_size=40).map("".join))
def test_any_rc_file_gets_an_answer_or_a_message(tree, text):
    (tree / ".bazelrc").write_bytes(text.encode())
    try:
        assert gs(tree).evidence
    except UsageError as error:
        assert ".bazelrc" in str(error)


def test_a_config_that_configure_defines_is_answered_before_it_has_run(tree):
    answer = read_tree(plan_tree(tree, ["--config=opt"], Platform.LINUX_X86_64))
    assert answer.capabilities["gs"].status == "yes"
    assert "./configure defines --config=opt" in answer.notes[1]
    write(tree, {".tf_configure.bazelrc": ""})
    with pytest.raises(UsageError, match="not defined in any rc file"):
        gs(tree, "--config=opt")


def test_what_such_a_config_defines_counts_unless_it_cannot_be_foreseen(tree):
    script = f"write('build:lean {OFF}')\nwrite('build:some --define=no_gcp_support=%s' % x)"
    write(tree, {"configure.py": script})
    assert (gs(tree).status, gs(tree, "--config=lean").status) == ("yes", "no")
    with pytest.raises(UsageError, match="not defined"):
        gs(tree, "--config=some")
    old = opting_in(tree, "configure.py")
    assert (gs(old).status, gs(old, "--config=gcp").status) == ("no", "yes")


def tpu_tree(tree, deps, kind="cc_library"):
    """Its main library reaches the client a second way, if `deps` holds //tpu."""
    macro = (
        "def if_tpu(if_true, if_false = []):\n"
        '    return select({clean_dep("//tensorflow:tpu"): if_true,\n'
        '                   "//conditions:default": if_false})'
    )
    settings = (tree / "tensorflow/BUILD").read_text()
    files = {
        "tensorflow/BUILD": settings + setting("tpu", 'define_values = {"tpu": "true"}'),
        "tensorflow/macros.bzl": macro,
        "tensorflow/python/BUILD": setting(
            "pywrap_tensorflow_internal", 'deps = ["//runtime"]', "wrap"
        ),
        "runtime/BUILD": 'load("//tensorflow:macros.bzl", with_tpu = "if_tpu")\n'
        + setting("runtime", f"deps = {deps}", kind),
        "tpu/BUILD": setting("tpu", f"deps = {GCS}", "cc_library"),
    }
    return write(tree, files)


@pytest.mark.parametrize(
    ("deps", "without_tpu", "with_tpu"),
    [
        ('[":other"] + with_tpu(["//tpu"])', "no", "yes"),
        ('with_tpu([], if_false = ["//tpu:tpu"])', "yes", "no"),
        ('select({"//tensorflow:tpu": ["//tpu"], "//conditions:default": []})', "no", "yes"),
        ('select({"@else//:where": ["//tpu"], "//conditions:default": []})', "unknown", "unknown"),
        ('undefined(["//tpu"])', "unknown", "unknown"),
        ('[], data = ["//tpu"]', "no", "no"),
    ],
)
def test_a_second_path_to_the_client_is_followed(tree, deps, without_tpu, with_tpu):
    tpu_tree(tree, deps)
    assert gs(tree, OFF).status == without_tpu
    assert gs(tree, OFF, "--define=tpu=true").status == with_tpu


def test_a_macro_that_wraps_another_of_its_name_is_not_taken_for_that(tree):
    wrapper = (
        'load(":macros.bzl", _if_tpu = "if_tpu")\n'
        'def if_tpu(deps):\n    return _if_tpu(deps) + ["//tpu"]'
    )
    runtime = 'load("//tensorflow:wrapper.bzl", "if_tpu")\n'
    runtime += setting("runtime", "deps = if_tpu([])", "cc_library")
    write(tpu_tree(tree, "[]"), {"tensorflow/wrapper.bzl": wrapper, "runtime/BUILD": runtime})
    assert gs(tree, OFF).status == "yes"


@pytest.mark.parametrize(
    ("members", "status"),
    [
        ('match_any = [":holds", "@else//:unsure"]', "no"),
        ('match_any = [":fails", "@else//:unsure"]', "unknown"),
        ('match_all = [":holds", "@else//:unsure"]', "unknown"),
        ('match_all = [":fails", "@else//:unsure"]', "yes"),
        ('match_all = [":holds", ":holds"]', "no"),
    ],
)
def test_a_group_is_unknown_only_where_its_unsure_member_decides(tree, members, status):
    select = f'select({{"//tensorflow:group": [], "//conditions:default": {GCS}}})'
    build = setting("group", members, "selects.config_setting_group")
    build += setting("holds", 'values = {"cpu": "k8"}') + setting("fails", 'values = {"cpu": "z"}')
    write(tree, {BUILD_CONFIG: deciding(select), "tensorflow/BUILD": build})
    assert gs(tree).status == status


def test_a_second_path_is_named_and_headers_alone_link_nothing(tree):
    assert "runtime (runtime/BUILD:2) -> tpu" in gs(tpu_tree(tree, '["//tpu"]'), OFF).evidence[-1]
    assert gs(tpu_tree(tree, '["//tpu"]', "cc_header_only_library"), OFF).status == "no"


def test_a_core_that_does_not_call_the_deciding_function_is_not_yes(tree):
    write(tree, {"tensorflow/core/BUILD": setting("core_cpu_internal", "deps = []", "cc_library")})
    assert gs(tree).status == "unknown"


@pytest.mark.parametrize(
    ("label", "status"),
    [
        ("@build_bazel_apple_support//configs/platforms:darwin_arm64", "yes"),
        ("@local_config_platform//:host", "yes"),
        ("@org_tensorflow//boards:arm", "yes"),
        ("//boards:mainframe", "no"),
        ("//boards:child", "no"),
        ("//boards:vague", "unknown"),
        ("@elsewhere//:board", "unknown"),
    ],
)
def test_a_named_platform_is_read_for_its_constraints(new_tree, label, status):
    boards = {
        "arm": 'constraint_values = ["@platforms//os:linux", "@platforms//cpu:aarch64"]',
        "mainframe": 'constraint_values = ["@platforms//cpu:s390x"]',
        "child": 'parents = [":mainframe"]',
        "vague": 'constraint_values = ["@platforms//os:linux"]',
    }
    rules = "".join(setting(name, fields, "platform") for name, fields in boards.items())
    write(new_tree, {"boards/BUILD": rules})
    assert gs(new_tree, f"--platforms={label}").status == status


def test_a_platform_mapping_may_set_the_option_that_decides(new_tree):
    write(new_tree, {"platform_mappings": "platforms:\n  //a:b\n    --apple_platform_type=ios"})
    assert gs(new_tree, "--platforms=@platforms//host").status == "unknown"


def test_a_query_is_given_the_flags_without_the_targets():
    flags = ["--platforms", "//a:b", "--verbose_failures", "//x:wheel", "--", "-//y"]
    assert without_targets(flags) == flags[:3]
