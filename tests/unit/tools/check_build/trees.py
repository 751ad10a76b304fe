"""Source trees for tests: the miniature workspace, and rc files that try each of Bazel's rules."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path

from tests.folders import write

MINIATURE = Path(__file__).with_name("miniature")
BUILD_CONFIG = "tensorflow/core/platform/default/build_config.bzl"
OFF = "--define=no_gcp_support=true"
ON = "--define=no_gcp_support=false"


def miniature(folder, files=None):
    shutil.copytree(MINIATURE, folder, dirs_exist_ok=True)
    return write(folder, files or {})


@dataclass
class Rule:
    """`gs` is what Bazel comes to on Linux. None means that it refuses the command."""

    gs: str | None
    rc: str = ""
    flags: tuple[str, ...] = ()
    others: dict[str, str] = field(default_factory=dict)

    @property
    def files(self):
        blank = dict.fromkeys((".tf_configure.bazelrc", "more rc", "home/.bazelrc"), "")
        return blank | {".bazelrc.user": self.rc + "\n"} | self.others


RULES = {
    "an unselected config is inactive": Rule("yes"),
    "a selected config": Rule("no", flags=("--config", "nogcp")),
    "configure's file is imported": Rule(
        "no", others={".tf_configure.bazelrc": "build --config=nogcp\r\n"}
    ),
    "a later define wins": Rule("yes", f"build {OFF}\nbuild --define no_gcp_support=false"),
    "the command line beats the files": Rule("yes", f"build {OFF}", (ON,)),
    "a config expands in place": Rule("no", flags=(ON, "--config=nogcp")),
    "a define after a config wins": Rule("yes", flags=("--config=nogcp", ON)),
    "a repeated config expands again": Rule("no", flags=("--config=nogcp", ON, "--config=nogcp")),
    "build beats a later common": Rule("no", f"build {OFF}\ncommon {ON}"),
    "common beats a later always": Rule("yes", f"common {ON}\nalways {OFF}"),
    "build beats common in a config": Rule("no", f"build:a {OFF}\ncommon:a {ON}", ("--config=a",)),
    "other commands do not count": Rule("yes", f"run {OFF}\ncoverage {OFF}"),
    "configs nest": Rule("no", "build:a --config=b\nbuild:b --config=nogcp", ("--config=a",)),
    "the platform's config applies": Rule("no", f"build:linux {OFF}"),
    "another platform's does not": Rule("yes", f"build:macos {OFF}"),
    "it expands where it is enabled": Rule("yes", f"build {ON}\nbuild:linux {OFF}"),
    "it can be disabled": Rule(
        "yes", f"build:linux {OFF}", ("--noenable_platform_specific_config",)
    ),
    "it moves when enabled again": Rule(
        "no", f"build {ON}\nbuild:linux {OFF}", ("--enable_platform_specific_config",)
    ),
    "a comment may touch a word": Rule("no", f"build {OFF}# {ON}"),
    "a comment can be continued": Rule("yes", f"# off: \\\nbuild {OFF}"),
    "a line can be continued": Rule("no", f"build --copt=-w \\\n  {OFF}"),
    "quotes and escapes": Rule("no", "build --define 'no_gcp\\_support'=\"true\""),
    "an option's value is no option": Rule("yes", f"build --copt {OFF}"),
    "the value is case-sensitive": Rule("yes", "build --define=no_gcp_support=True"),
    "an import is read in place": Rule(
        "no", f'build {ON}\nimport "%workspace%/more rc"', others={"more rc": f"build {OFF}"}
    ),
    "the home's file comes last": Rule(
        "no", f"build {ON}", others={"home/.bazelrc": f"build {OFF}"}
    ),
    "a missing try-import is passed over": Rule("yes", "try-import %workspace%/absent"),
    "a missing import is refused": Rule(None, others={"home/.bazelrc": "import /absent/rc"}),
    "in a tried file it ends that file": Rule("no", f"build {OFF}\nimport /absent/rc\nbuild {ON}"),
    "an import loop is refused": Rule(None, "import %workspace%/.bazelrc"),
    "an undefined config is refused": Rule(None, flags=("--config=gcp",)),
    "a config loop is refused": Rule(None, "build:a --config=a", ("--config=a",)),
    "a define needs a value": Rule(None, "build --define=no_gcp_support"),
}


ASKING = {
    "configure.py": "set_build_var(environ_cp, 'TF_NEED_GCP', 'Cloud',\n"
    "              'with_gcp_support', False, 'gcp')\n",
    "configure": 'if [[ "$TF_NEED_GCP" == "1" ]]; then\n'
    "  write_to_bazelrc 'build --define with_gcp_support=true'\nfi\n",
}
"""The two forms in which `configure` has asked about GCP."""


def opting_in(folder, script):
    """A tree that leaves the client out unless its `configure` is told otherwise."""
    tree = miniature(folder)
    (tree / "configure.py").unlink()
    setting = 'config_setting(name = "on", values = {"define": "with_gcp_support=true"})'
    select = 'select({"//tensorflow:on": ["//a:gcs_file_system"], "//conditions:default": []})'
    files = {
        script: ASKING[script],
        "tensorflow/BUILD": setting,
        BUILD_CONFIG: f"def tf_additional_core_deps():\n    return {select}",
    }
    return write(tree, files)
