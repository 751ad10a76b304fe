"""Have Bazel itself say, by `cquery`, which clients a tree's libraries depend on."""

import contextlib
import os
import re
import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from harness import interrupts, logs, places
from harness.engine.config.platforms import host_platform
from harness.engine.environments import folders
from harness.engine.environments.scratch import open_scratch
from harness.errors import Fault, UsageError
from harness.tools.check_build.answer import BuildAnswer, Capability, Status, by_running
from harness.tools.check_build.source import verdict
from harness.tools.check_build.source.bazelrc import without_targets
from harness.tools.check_build.source.conda_tools import ensure_bazel
from harness.tools.check_build.source.conditions import Planned
from harness.tools.check_build.source.starlark import Unreadable
from harness.tools.check_build.source.tree import bazel_of
from harness.tools.check_build.source.verdict import AFTER_BUILDING, TARGETS

_BAD_COMMAND = 2
_DECIDES = re.compile(r"--(define|config|cpu|platforms|crosstool_top|apple_platform_type)\b")
_TEN_YEARS = 10 * 365 * 24 * 3600
_MEND_THE_QUERY = "Mend what is named. For its downloads, Bazel needs a network or a --distdir."
_LINK_THE_CLIENTS = "Add tf_additional_core_deps() to the deps of that library."


def ask_bazel(
    planned: Planned,
    flags: Sequence[str],
    bazel: str | None,
    labels: Sequence[str],
    variables: Mapping[str, str],
    notify: Callable[[str], None],
) -> BuildAnswer:
    """Bazel has the last word, and where it gives none the answer is unknown."""
    tree, read = planned.tree, verdict.read_tree(planned)
    libraries = " + ".join(labels or _usual_libraries(tree))
    query = f'filter(":({"|".join(TARGETS.values())})$", deps({libraries}))'
    # Bazel would write to the tree: its links, and with modules a lock file.
    no_lock = ["--lockfile_mode=off"] if (tree / "MODULE.bazel").is_file() else []
    with open_scratch() as scratch:
        start = _start(tree, bazel, notify)
        notify(f"Asking Bazel about {libraries}. It first downloads what they depend on.")
        command = [
            *(*start, "--batch", f"--output_base={scratch.new_folder('bazel')}"),
            *("cquery", *without_targets(flags), "--symlink_prefix=/", *no_lock),
            # The tools of a build, such as its code generators, are not linked into it.
            *("--output=label", "--notool_deps", "--nokeep_going", "--color=no", "--curses=no"),
            *("--", query),
        ]
        try:
            done = interrupts.run(command, env={**os.environ, **variables}, cwd=tree)
        except OSError as error:
            raise Fault(f"{start[0]} cannot be run: {error.strerror}.") from error
    if done.returncode == _BAD_COMMAND:
        raise UsageError(f"Bazel refuses the command: {_first_error(done.stderr)}")
    failure = _first_error(done.stderr) if done.returncode else _only_for_queries(planned)

    def judge(scheme: str, seen: Capability) -> Capability:
        if failure:
            return by_running(Status.UNKNOWN, _MEND_THE_QUERY, f"Bazel gave no answer: {failure}")
        target = TARGETS[scheme]
        if not (found := re.search(rf"(?m)^\S*//\S*:{target}(?= |$)", done.stdout)):
            fix = seen.advice if seen.status is Status.NO else _LINK_THE_CLIENTS
            return by_running(Status.NO, fix, f"Bazel finds no {target} in the deps of {libraries}")
        linked = f"Bazel finds {found[0]} in the deps of {libraries}"
        if doubt := verdict.doubt_of_gfile(planned):
            return by_running(Status.UNKNOWN, AFTER_BUILDING, linked, doubt)
        return by_running(Status.YES, None, linked)

    return read.with_capabilities(
        {scheme: judge(scheme, seen).over(seen) for scheme, seen in read.capabilities.items()}
    )


def parse_label(text: str) -> str:
    is_label = re.fullmatch(r"(@[\w.-]*)?//[\w./-]*(:[\w./-]+)?", text)
    if not is_label or text.endswith(("...", ":all")):
        raise ValueError(f"'{text}' is not one label, like //tensorflow:tensorflow_framework.")
    return text


def _usual_libraries(tree: Path) -> list[str]:
    with contextlib.suppress(Unreadable):
        if labels := list(verdict.core_libraries(tree)):
            return labels
    raise UsageError("The core libraries of this tree were not found. Name one with --library.")


def _first_error(printed: str) -> str:
    """A Starlark error comes at the end of a traceback, and may go on in the next line."""
    text = logs.without_escapes(printed).strip()
    patterns = (r"^Error in \w+:\s+.*", r"^(ERROR|FATAL): (?!An error|.*Traceback).*", r".*\Z")
    found = next(filter(None, (re.search(each, text, re.MULTILINE) for each in patterns)))
    return logs.one_line(found[0] or "it printed nothing", 1000)


def _only_for_queries(planned: Planned) -> str | None:
    """`cquery` also takes the rc files' lines for `test`, which `build` does not."""
    configs = (each.value for each in planned.options.ordered if each.name == "config")
    selected = ["", *(f":{name}" for name in (*configs, planned.platform.system))]
    for section in (command + suffix for command in ("test", "cquery") for suffix in selected):
        for word in planned.rc.sections.get(section, []):
            if _DECIDES.match(word.text):
                return f"{word.place} gives cquery a {word.text} that a build would not get"
    return None


def _start(tree: Path, asked: str | None, notify: Callable[[str], None]) -> list[str]:
    """`asked` is a version or a path."""
    bazel = asked or shutil.which("bazel") or shutil.which("bazelisk") or bazel_of(tree)
    if Path(bazel).is_file():
        return [os.path.abspath(bazel)]
    notify(f"Preparing Bazel {bazel}.")
    tools = ensure_bazel(tree, bazel, host_platform())
    program = shutil.which("bazel-real", path=tools / "bin") or str(tools / "bin/bazel")
    java = tools / "lib/jvm" if (tools / "lib/jvm").is_dir() else tools
    return [program, f"--server_javabase={java}", f"--output_user_root={_root(tools)}"]


def _root(tools: Path) -> Path:
    """Where conda-forge's Bazel keeps its helpers and downloads.

    The helpers that it unpacks cannot find their libraries. Those that the package ships can, at
    ../../lib from here, and Bazel takes them for its own if they are dated ten years ahead.
    """
    prefix = places.cache() / "builds" / "bazel" / tools.name
    root = prefix / "share/bazel"
    with folders.guarded(prefix):
        if not (prefix / "lib").is_symlink() and (tools / "share/bazel").is_dir():
            shutil.copytree(tools / "share/bazel", root, dirs_exist_ok=True)
            (prefix / "lib").symlink_to(tools / "lib")
        for file in root.glob("install/*/**/*"):
            os.utime(file, (time.time() + _TEN_YEARS,) * 2)
    return root
