"""Have Bazel itself say, by `cquery`, which clients a tree's libraries depend on."""

import os
import re
import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import interrupts, logs, places
from harness.engine.config.platforms import host_platform
from harness.engine.environments import folders
from harness.engine.environments.scratch import open_scratch
from harness.errors import Fault, UsageError
from harness.tools.check_build import advice
from harness.tools.check_build.answer import Answer, Capability, Method, Status
from harness.tools.check_build.compiling.toolchain import ensure_bazel
from harness.tools.check_build.source.bazel_version import bazel_of
from harness.tools.check_build.source.bazelrc import RcFiles
from harness.tools.check_build.source.deciding import TARGETS, core_libraries
from harness.tools.check_build.source.options import BazelOptions, without_targets
from harness.tools.check_build.source.reading import doubt_of_gfile, plan_tree
from harness.tools.check_build.source.starlark import Unreadable

_BAD_COMMAND = 2
_DECIDES = re.compile(r"--(define|config|cpu|platforms|crosstool_top|apple_platform_type)\b")
_TEN_YEARS = 10 * 365 * 24 * 3600


@dataclass(frozen=True)
class BazelQuestion:
    bazel: str | None = None
    """A version, or a program's path. None is the one on PATH, or else the tree's version."""
    libraries: Sequence[str] = ()
    """Labels. None of them means the libraries of TensorFlow's core."""


def ask_bazel(
    tree: Path,
    flags: Sequence[str],
    question: BazelQuestion,
    read: Answer,
    variables: Mapping[str, str],
    notify: Callable[[str], None],
) -> Answer:
    """Bazel has the last word, and where it gives none the answer is unknown."""
    libraries = " + ".join(question.libraries or _usual_libraries(tree))
    query = f'filter(":({"|".join(TARGETS.values())})$", deps({libraries}))'
    with open_scratch() as scratch:
        start = _start(tree, question.bazel, notify)
        notify(f"Asking Bazel about {libraries}. It first downloads what they depend on.")
        command = [
            *(*start, "--batch", f"--output_base={scratch.new_folder('bazel')}"),
            *("cquery", *without_targets(flags), *_leaving_the_tree_alone(tree)),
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
    failure = _first_error(done.stderr) if done.returncode else None
    planned, rc = plan_tree(tree, flags, host_platform())
    doubt = doubt_of_gfile(planned)
    failure = failure or _only_for_queries(rc, planned.options)
    capabilities = {
        scheme: _failed(failure, seen)
        if failure
        else _judge(scheme, libraries, done.stdout, doubt, seen)
        for scheme, seen in read.capabilities.items()
    }
    return read.model_copy(update={"capabilities": capabilities})


def _judge(
    scheme: str, libraries: str, listed: str, doubt: str | None, seen: Capability
) -> Capability:
    target = TARGETS[scheme]
    if not (found := re.search(rf"(?m)^\S*//\S*:{target}(?= |$)", listed)):
        fix = seen.advice if seen.status is Status.NO else advice.LINK_THE_CLIENTS
        return _asked(Status.NO, fix, seen, f"Bazel finds no {target} in the deps of {libraries}")
    linked = f"Bazel finds {found[0]} in the deps of {libraries}"
    if doubt:
        return _asked(Status.UNKNOWN, advice.AFTER_BUILDING, seen, linked, doubt)
    return _asked(Status.YES, None, seen, linked)


def _failed(error: str, seen: Capability) -> Capability:
    return _asked(Status.UNKNOWN, advice.MEND_THE_QUERY, seen, f"Bazel gave no answer: {error}")


def _asked(status: Status, fix: str | None, seen: Capability, *evidence: str) -> Capability:
    return Capability(
        status=status,
        method=Method.RUN,
        evidence=tuple(dict.fromkeys((*evidence, *seen.evidence))),
        advice=fix,
        read=seen.status,
    )


def _usual_libraries(tree: Path) -> list[str]:
    try:
        if labels := list(core_libraries(tree)):
            return labels
    except Unreadable:
        pass
    raise UsageError("The core libraries of this tree were not found. Name one with --library.")


def _leaving_the_tree_alone(tree: Path) -> list[str]:
    """Bazel would write its links, and with modules a lock file."""
    has_modules = (tree / "MODULE.bazel").is_file()
    return ["--symlink_prefix=/", *(["--lockfile_mode=off"] if has_modules else [])]


def _first_error(printed: str) -> str:
    """A Starlark error comes at the end of a traceback, and may go on in the next line."""
    text = logs.without_escapes(printed).strip()
    patterns = (r"^Error in \w+:\s+.*", r"^(ERROR|FATAL): (?!An error|.*Traceback).*", r".*\Z")
    found = next(filter(None, (re.search(each, text, re.MULTILINE) for each in patterns)))
    return logs.one_line(found[0] or "it printed nothing", 1000)


def _only_for_queries(rc: RcFiles, options: BazelOptions) -> str | None:
    """`cquery` also takes the rc files' lines for `test`, which `build` does not."""
    selected = ["", *(f":{each.value}" for each in options.ordered if each.name == "config")]
    selected.append(f":{host_platform().system}")
    for section in (command + suffix for command in ("test", "cquery") for suffix in selected):
        for word in rc.sections.get(section, []):
            if _DECIDES.match(word.text):
                return f"{word.place} gives cquery a {word.text} that a build would not get"
    return None


def _start(tree: Path, asked: str | None, notify: Callable[[str], None]) -> list[str]:
    bazel = asked or shutil.which("bazel") or shutil.which("bazelisk") or bazel_of(tree)
    if Path(bazel).is_file():
        return [os.path.abspath(bazel)]
    notify(f"Preparing Bazel {bazel}.")
    tools = ensure_bazel(tree, bazel, host_platform())
    program = shutil.which("bazel-real", path=tools / "bin") or str(tools / "bin/bazel")
    return [program, f"--server_javabase={_java(tools)}", f"--output_user_root={_root(tools)}"]


def _java(tools: Path) -> Path:
    return tools / "lib/jvm" if (tools / "lib/jvm").is_dir() else tools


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
