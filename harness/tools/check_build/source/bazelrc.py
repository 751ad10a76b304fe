"""The options that `bazel build` ends up with: rc files and flags, read as Bazel reads them."""

import contextlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.errors import UsageError, nearest
from harness.tools.check_build.source.tree import CONFIGURED, configure_script, text_of

_COMMANDS = ("always", "common", "build")  # A later one wins, wherever its line stands.
_BY_PLATFORM = "enable_platform_specific_config"
_TAKES_A_VALUE = re.compile(
    r"config|define|(host_)?cpu|platforms|crosstool_top|apple_platform_type|compilation_mode"
    r"|platform_mappings|\w+_env|\w*(c|cxx|conly|link)opt"
)
_MOST_OPTIONS = 100_000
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


class UndefinedConfig(UsageError):
    """Bazel would refuse the command, unless `configure` has yet to define the name."""

    def __init__(self, message: str, name: str) -> None:
        super().__init__(message)
        self.name = name


class _Missing(UsageError):
    """An imported file is not there."""


@dataclass(frozen=True)
class RcPlace:
    """A line of a file, or with no file the command line."""

    file: str | None = None
    line: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.file else "the command line"


COMMAND_LINE = RcPlace()


@dataclass(frozen=True)
class Text:
    """A line, or one of its words."""

    text: str
    place: RcPlace


@dataclass(frozen=True)
class BazelOption:
    name: str
    value: str | None
    place: RcPlace
    through: tuple["BazelOption", ...] = ()
    """The `--config` options that selected it, outermost first."""

    def __str__(self) -> str:
        return f"--{self.name}" + ("" if self.value is None else f"={self.value}")

    @property
    def origin(self) -> str:
        selectors = (f", selected by {each} ({each.place})" for each in reversed(self.through))
        return f"{self} ({self.place}){''.join(selectors)}"


@dataclass(frozen=True)
class BazelOptions:
    ordered: tuple[BazelOption, ...]

    def last(self, *names: str, key: str | None = None) -> BazelOption | None:
        """With `key`, the last one whose value is KEY or KEY=VALUE."""
        for option in reversed(self.ordered):
            if option.name in names and key in (None, (option.value or "").partition("=")[0]):
                return option
        return None

    def define(self, key: str) -> BazelOption | None:
        return self.last("define", key=key)

    def defined(self, key: str) -> str | None:
        option = self.define(key)
        return (option.value or "").partition("=")[2] if option else None

    def variable(self, *names: str) -> str | None:
        """The first of these that is set for repository rules. A bare name takes the shell's."""
        for name in names:
            if option := self.last("repo_env", "action_env", key=name):
                _, has_value, value = (option.value or "").partition("=")
                if found := (value if has_value else os.environ.get(name)):
                    return found
        return None

    def adding_define(self, definition: str) -> "BazelOptions":
        return BazelOptions((*self.ordered, BazelOption("define", definition, COMMAND_LINE)))


class RcFiles:
    """With `answers`, as they will be once `configure` has been given those. It is never run."""

    def __init__(self, tree: Path, *, users_too: bool, answers: Mapping[str, str] | None) -> None:
        self.sections: dict[str, list[Text]] = {}  # Such as `build` or `common:linux`.
        self.files: list[Path] = []
        self.unread: list[RcPlace] = []  # The imports that depend on Bazel's version.
        self._tree = tree
        self._foreseen: dict[Path, list[Text]] = {}
        if answers is not None:
            self._foreseen[tree / CONFIGURED] = list(_foreseen_defines(tree, answers))
        elif not (tree / CONFIGURED).is_file():
            self._foreseen[tree / CONFIGURED] = []
        files = [tree / "tools" / "bazel.rc", tree / ".bazelrc"]  # An old Bazel reads the first.
        if users_too:
            files = [Path("/etc/bazel.bazelrc"), *files, Path(os.path.expanduser("~"), ".bazelrc")]
        # An old `configure` adds the import of its file as well.
        for file in [*filter(Path.is_file, files), *self._foreseen]:
            if file.resolve() not in self.files:
                self._read(file, ())
        if self._foreseen:
            # What it adds to a config that is already there depends on its answers.
            defined = {section.partition(":")[2] for section in self.sections}
            for line in _foreseen_configs(tree):
                if split_line(line.text)[0].partition(":")[2] not in defined:
                    self._obey(line, ())

    def options(self, flags: Sequence[str], system: str) -> BazelOptions:
        """With every `--config` expanded. `system` is that of the machine which runs Bazel."""
        ordered = self._expand(self._section("") + [Text(flag, COMMAND_LINE) for flag in flags], ())
        names = (_BY_PLATFORM, f"no{_BY_PLATFORM}")
        switches = [n for n, each in enumerate(ordered) if each.name in names]
        if switches and _is_true(switch := ordered[switches[-1]]):
            after = switches[-1] + 1
            ordered[after:after] = self._expand(self._section(f":{system}"), (switch,))
        return BazelOptions(tuple(ordered))

    def _read(self, file: Path, importers: tuple[Path, ...]) -> None:
        self.files.append(resolved := file.resolve())
        for line in self._foreseen[file] if file in self._foreseen else _lines(self._tree, file):
            self._obey(line, (*importers, resolved))

    def _obey(self, line: Text, importers: tuple[Path, ...]) -> None:
        place = line.place
        match split_line(line.text):
            case ["import", name]:
                self._import(name, place, importers)
            case ["try-import", name]:
                # A failure within a tried file ends that file, and what it had set stays.
                with contextlib.suppress(_Missing):
                    self._import(name, place, importers)
            case ["import" | "try-import" as keyword, *_]:
                raise UsageError(f"{place}: {keyword} takes one path. Quote one that has spaces.")
            case ["try-import-if-bazel-version", *_]:
                self.unread.append(place)
            case [section, *words] if words:
                self.sections.setdefault(section, []).extend(Text(word, place) for word in words)

    def _import(self, name: str, place: RcPlace, importers: tuple[Path, ...]) -> None:
        file = self._tree / name.removeprefix("%workspace%/")
        if file not in self._foreseen and not os.path.isfile(file):
            raise _Missing(f"{place}: the imported file {file} does not exist.")
        if file.resolve() in importers or len(self.files) > _MOST_FILES:
            raise UsageError(f"{place}: the imports go round in a loop through {name}.")
        self._read(file, importers)

    def _section(self, suffix: str) -> list[Text]:
        return [word for command in _COMMANDS for word in self.sections.get(command + suffix, [])]

    def _expand(self, words: list[Text], through: tuple[BazelOption, ...]) -> list[BazelOption]:
        ordered = []
        for option in _parse(iter(words), through):
            ordered.append(option)
            if option.name == "config":
                ordered += self._expand(self._config(option), (*through, option))
            if len(ordered) > _MOST_OPTIONS:
                raise UsageError(f"{option.place}: {option} expands to too many options.")
        return ordered

    def _config(self, option: BazelOption) -> list[Text]:
        name = option.value or ""
        if len(option.through) > 100 or any(each.value == name for each in option.through):
            raise UsageError(f"{option.place}: {option} selects itself, which Bazel refuses.")
        if words := self._section(f":{name}"):
            return words
        parts = (section.partition(":") for section in self.sections)
        known = sorted({config for command, _, config in parts if config and command in _COMMANDS})
        undefined = f"{option.place}: {option} is not defined in any rc file."
        raise UndefinedConfig(f"{undefined} {nearest(name, known)}", name)


def split_line(line: str) -> list[str]:
    words = [""]
    for piece in _PIECE.finditer(line):
        if piece["space"]:
            words.append("")
        else:
            words[-1] += re.sub(r"\\(.?)", r"\1", piece["quoted"] or piece["bare"] or "")
    return [word for word in words if word]


def without_targets(flags: Sequence[str]) -> list[str]:
    """A pasted command line names what to build, and a query takes no such words."""
    kept: list[str] = []
    for flag in flags:
        is_value = bool(kept) and _TAKES_A_VALUE.fullmatch(kept[-1].removeprefix("--"))
        if is_value or not (flag == "--" or flag.startswith(("//", "@", ":", "-//"))):
            kept.append(flag)
    return kept


def _is_true(switch: BazelOption) -> bool:
    return switch.name == _BY_PLATFORM and (switch.value or "1").lower() in ("1", "true", "yes")


def _parse(words: Iterator[Text], through: tuple[BazelOption, ...]) -> Iterator[BazelOption]:
    for word in words:
        text = "--compilation_mode" if word.text == "-c" else word.text
        if not text.startswith("--"):
            continue
        name, has_value, value = text[2:].partition("=")
        if not has_value and _TAKES_A_VALUE.fullmatch(name):
            if (following := next(words, None)) is None:
                raise UsageError(f"{word.place}: {text} needs a value.")
            has_value, value = "=", following.text
        if name == "define" and not re.match(r"[^=]+=", value):
            raise UsageError(f"{word.place}: --define takes NAME=VALUE, not '{value}'.")
        yield BazelOption(name, value if has_value else None, word.place, through)


def _lines(tree: Path, file: Path) -> Iterator[Text]:
    """They are joined before comments are seen, so a comment can be continued too."""
    shown = file.relative_to(tree).as_posix() if file.is_relative_to(tree) else str(file)
    start, pending = 1, ""
    for number, line in enumerate([*text_of(file).split("\n"), ""], 1):
        if line.endswith("\\"):
            pending += line[:-1]
        else:
            yield Text(pending + line, RcPlace(shown, start))
            start, pending = number + 1, ""


def _foreseen_configs(tree: Path) -> list[Text]:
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


def _foreseen_defines(tree: Path, answers: Mapping[str, str]) -> Iterator[Text]:
    """What these answers switch on. A question that has none takes its default."""
    name, text = configure_script(tree)
    for found in (*_QUESTION.finditer(text), *_SHELL_QUESTION.finditer(text)):
        answer = answers.get(found["variable"]) or found.groupdict().get("default", "")
        if answer.lower() in ("1", "t", "true", "y", "yes"):
            yield _line(f"build --define={found['define']}=true", name, found)


def _line(text: str, script: str, found: re.Match[str]) -> Text:
    number = found.string.count("\n", 0, found.start()) + 1
    return Text(text, RcPlace(script, number))
