"""Read rc files as Bazel does: imports in place, and each line's words under its command."""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from harness.errors import UsageError
from harness.tools.check_build.source.layout import CONFIGURED, text_of

_MOST_FILES = 200
# Unlike in a shell, a backslash escapes within single quotes too, and a quote may stay open.
_PIECE = re.compile(
    r"""(?P<space>\s+)|(?P<comment>\#.*)|(?P<quote>["'])(?P<quoted>(?:\\.|(?!(?P=quote)).)*)
        (?P=quote)?|(?P<bare>(?:\\.|[^\s\#"'])+)""",
    re.VERBOSE,
)


class _Missing(UsageError):
    """An imported file is not there."""


@dataclass(frozen=True)
class Word:
    text: str
    place: str
    """Its file and line, or the command line."""


@dataclass
class RcFiles:
    sections: dict[str, list[Word]] = field(default_factory=dict)
    """By what their lines begin with, such as `build` or `common:linux`."""
    files: list[Path] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    """The places of imports that depend on Bazel's version."""
    stand_in: Sequence[Word] | None = None
    """Lines that are read in place of the file that `configure` writes."""

    def add(self, words: Sequence[str], place: str) -> None:
        section, *options = words
        self.sections.setdefault(section, []).extend(Word(word, place) for word in options)


def read_rc_files(
    tree: Path, *, users_too: bool, configured: Sequence[Word] | None = None
) -> RcFiles:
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
    shown = file.relative_to(tree).as_posix() if file.is_relative_to(tree) else file
    for number, line in _logical_lines(text_of(file)):
        place = f"{shown}:{number}"
        match split_line(line):
            case ["import" | "try-import" as keyword, name]:
                # A failure within a tried file ends that file, and what it had set stays.
                with contextlib.suppress(*[_Missing] * (keyword == "try-import")):
                    _read(tree, _imported(tree, name, place, found, importers), found, importers)
            case ["import" | "try-import" as keyword, *_]:
                raise UsageError(f"{place}: {keyword} takes one path. Quote one that has spaces.")
            case ["try-import-if-bazel-version", *_]:
                found.unread.append(place)
            case [section, *words] if words:
                found.add([section, *words], place)


def _imported(
    tree: Path, name: str, place: str, found: RcFiles, importers: tuple[Path, ...]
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
