"""Read rc files as Bazel does, with the lines that `configure` has yet to write into them."""

import contextlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from harness.errors import UsageError
from harness.tools.check_build.source.tree import CONFIGURED, configure_script, text_of

_MOST_FILES = 200
# Unlike in a shell, a backslash escapes within single quotes too, and a quote may stay open.
_PIECE = re.compile(
    r"""(?P<space>\s+)|(?P<comment>\#.*)|(?P<quote>["'])(?P<quoted>(?:\\.|(?!(?P=quote)).)*)
        (?P=quote)?|(?P<bare>(?:\\.|[^\s\#"'])+)""",
    re.VERBOSE,
)
_CONFIG_LINE = re.compile(r"""["'](build:\w[\w-]* +--[^"'\\\n]+)""")
_UNKNOWN_CHOICE = re.compile(r"--(define|config)[= ]\S*[%{$]")
_QUESTION = re.compile(
    r"""set_build_var\(\s*\w+,\s*'(?P<variable>\w+)',\s*'[^']*',\s*'(?P<define>\w+)',
        \s*(?P<default>True|False)(,\s*'(?P<config>\w+)')?""",
    re.VERBOSE,
)
_SHELL_QUESTION = re.compile(
    r"""if\ \[+\ "\$(?P<variable>\w+)"\ ==\ "1"\ \]+;\ then\s+
        write_to_bazelrc\ 'build\ --define\ (?P<define>\w+)=true'""",
    re.VERBOSE,
)


class _Missing(UsageError):
    """An imported file is not there."""


@dataclass(frozen=True)
class RcPlace:
    """A line of a file, or with no file the command line."""

    file: str | None = None
    line: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.file else "the command line"


@dataclass(frozen=True)
class Word:
    text: str
    place: RcPlace


@dataclass
class RcFiles:
    sections: dict[str, list[Word]] = field(default_factory=dict)
    """By what their lines begin with, such as `build` or `common:linux`."""
    files: list[Path] = field(default_factory=list)
    unread: list[RcPlace] = field(default_factory=list)
    """The places of imports that depend on Bazel's version."""
    stand_in: Sequence[Word] | None = None
    """Lines that are read in place of the file that `configure` writes."""

    def add(self, words: Sequence[str], place: RcPlace) -> None:
        section, *options = words
        self.sections.setdefault(section, []).extend(Word(word, place) for word in options)


def read_rc_files(tree: Path, *, users_too: bool, answers: Mapping[str, str] | None) -> RcFiles:
    """With `answers`, as they will be once `configure` has been given those. It is never run."""
    if answers is None and (tree / CONFIGURED).is_file():
        return _read_all(tree, users_too, None)
    defines = [] if answers is None else list(_foreseen_defines(tree, answers))
    found = _read_all(tree, users_too, defines)
    # What it adds to a config that is already there depends on its answers.
    defined = {section.partition(":")[2] for section in found.sections}
    for line in _foreseen_configs(tree):
        words = split_line(line.text)
        if words[0].partition(":")[2] not in defined:
            found.add(words, line.place)
    return found


def _read_all(tree: Path, users_too: bool, configured: Sequence[Word] | None) -> RcFiles:
    """`tools/bazel.rc` is in trees so old that their Bazel still reads it."""
    files = [tree / "tools" / "bazel.rc", tree / ".bazelrc"]
    if users_too:
        files = [Path("/etc/bazel.bazelrc"), *files, Path(os.path.expanduser("~"), ".bazelrc")]
    found = RcFiles(stand_in=configured)
    for file in files:
        if file.is_file() and file.resolve() not in found.files:
            _read(tree, file, found, ())
    if configured is not None and (tree / CONFIGURED).resolve() not in found.files:
        _read(tree, tree / CONFIGURED, found, ())  # An old `configure` adds the import as well.
    return found


def split_line(line: str) -> list[str]:
    words = [""]
    for piece in _PIECE.finditer(line):
        if piece["space"]:
            words.append("")
        else:
            words[-1] += re.sub(r"\\(.?)", r"\1", piece["quoted"] or piece["bare"] or "")
    return [word for word in words if word]


def _read(tree: Path, file: Path, found: RcFiles, importers: tuple[Path, ...]) -> None:
    found.files.append(file.resolve())
    if found.stand_in is not None and file == tree / CONFIGURED:
        for foreseen in found.stand_in:
            found.add(split_line(foreseen.text), foreseen.place)
        return
    importers = (*importers, file.resolve())
    shown = file.relative_to(tree).as_posix() if file.is_relative_to(tree) else str(file)
    for number, line in _logical_lines(text_of(file)):
        place = RcPlace(shown, number)
        match split_line(line):
            case ["import" | "try-import" as keyword, name]:
                # A failure within a tried file ends that file, and what it had set stays.
                forgiven = (_Missing,) if keyword == "try-import" else ()
                with contextlib.suppress(*forgiven):
                    _read(tree, _imported(tree, name, place, found, importers), found, importers)
            case ["import" | "try-import" as keyword, *_]:
                raise UsageError(f"{place}: {keyword} takes one path. Quote one that has spaces.")
            case ["try-import-if-bazel-version", *_]:
                found.unread.append(place)
            case [section, *words] if words:
                found.add([section, *words], place)


def _imported(
    tree: Path, name: str, place: RcPlace, found: RcFiles, importers: tuple[Path, ...]
) -> Path:
    file = tree / name.removeprefix("%workspace%/")
    if found.stand_in is not None and file == tree / CONFIGURED:
        return file
    if not os.path.isfile(file):
        raise _Missing(f"{place}: the imported file {file} does not exist.")
    if file.resolve() in importers or len(found.files) > _MOST_FILES:
        raise UsageError(f"{place}: the imports go round in a loop through {name}.")
    return file


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Lines are joined before comments are seen, so a comment can be continued too."""
    start, pending = 1, ""
    for number, line in enumerate([*text.split("\n"), ""], 1):
        if line.endswith("\\"):
            pending += line[:-1]
        else:
            yield start, pending + line
            start, pending = number + 1, ""


def _foreseen_configs(tree: Path) -> list[Word]:
    """The `build:NAME` lines, which do nothing until they are selected."""
    name, text = configure_script(tree)
    lines = [_line(found[1], name, found) for found in _CONFIG_LINE.finditer(text)]
    unknown = {line.text.split()[0] for line in lines if _UNKNOWN_CHOICE.search(line.text)}
    lines += [
        _line(f"build:{found['config']} --define={found['define']}=true", name, found)
        for found in _QUESTION.finditer(text)
        if found["config"]
    ]
    return [line for line in lines if line.text.split()[0] not in unknown]


def _foreseen_defines(tree: Path, answers: Mapping[str, str]) -> Iterator[Word]:
    """What these answers switch on. A question that has none takes its default."""
    name, text = configure_script(tree)
    for found in (*_QUESTION.finditer(text), *_SHELL_QUESTION.finditer(text)):
        answer = answers.get(found["variable"]) or found.groupdict().get("default", "")
        if answer.lower() in ("1", "t", "true", "y", "yes"):
            yield _line(f"build --define={found['define']}=true", name, found)


def _line(text: str, script: str, found: re.Match[str]) -> Word:
    number = found.string.count("\n", 0, found.start()) + 1
    return Word(text, RcPlace(script, number))
