"""The options that `bazel build` ends up with, in order, once every `--config` is expanded."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from harness.errors import UsageError, nearest
from harness.tools.check_build.source.bazelrc import RcFiles, RcPlace, Word

COMMAND_LINE = RcPlace()

_COMMANDS = ("always", "common", "build")  # A later one wins, wherever its line stands.
_BY_PLATFORM = "enable_platform_specific_config"
_TAKES_A_VALUE = re.compile(
    r"config|define|(host_)?cpu|platforms|crosstool_top|apple_platform_type|compilation_mode"
    r"|platform_mappings|\w+_env|\w*(c|cxx|conly|link)opt"
)
_MOST_OPTIONS = 100_000


class UndefinedConfig(UsageError):
    """Bazel would refuse the command, unless `configure` has yet to define the name."""

    def __init__(self, message: str, name: str) -> None:
        super().__init__(message)
        self.name = name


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

    def last(self, name: str) -> BazelOption | None:
        return next((each for each in reversed(self.ordered) if each.name == name), None)

    def define(self, key: str) -> BazelOption | None:
        return self._keyed(("define",), key)

    def defined(self, key: str) -> str | None:
        option = self.define(key)
        return (option.value or "").partition("=")[2] if option else None

    def variable(self, *names: str) -> str | None:
        """The first of these that is set for repository rules. A bare name takes the shell's."""
        for name in names:
            if option := self._keyed(("repo_env", "action_env"), name):
                _, has_value, value = (option.value or "").partition("=")
                if found := (value if has_value else os.environ.get(name)):
                    return found
        return None

    def adding_define(self, definition: str) -> "BazelOptions":
        return BazelOptions((*self.ordered, BazelOption("define", definition, COMMAND_LINE)))

    def _keyed(self, names: Sequence[str], key: str) -> BazelOption | None:
        for option in reversed(self.ordered):
            if option.name in names and (option.value or "").partition("=")[0] == key:
                return option
        return None


def effective_options(rc: RcFiles, flags: Sequence[str], system: str) -> BazelOptions:
    """`system` is that of the machine which runs Bazel: linux, macos or windows."""
    words = _section(rc, "") + [Word(flag, COMMAND_LINE) for flag in flags]
    ordered = _expand(rc, words, ())
    switches = [n for n, each in enumerate(ordered) if each.name.removeprefix("no") == _BY_PLATFORM]
    if switches and _is_true(switch := ordered[switches[-1]]):
        after = switches[-1] + 1
        ordered[after:after] = _expand(rc, _section(rc, f":{system}"), (switch,))
    return BazelOptions(tuple(ordered))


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


def _section(rc: RcFiles, suffix: str) -> list[Word]:
    return [word for command in _COMMANDS for word in rc.sections.get(command + suffix, [])]


def _expand(
    rc: RcFiles, words: Sequence[Word], through: tuple[BazelOption, ...]
) -> list[BazelOption]:
    ordered = []
    for option in _parse(iter(words), through):
        ordered.append(option)
        if option.name == "config":
            ordered += _expand(rc, _config(rc, option), (*through, option))
        if len(ordered) > _MOST_OPTIONS:
            raise UsageError(f"{option.place}: {option} expands to too many options.")
    return ordered


def _config(rc: RcFiles, option: BazelOption) -> list[Word]:
    if len(option.through) > 100 or any(each.value == option.value for each in option.through):
        raise UsageError(f"{option.place}: {option} selects itself, which Bazel refuses.")
    if words := _section(rc, f":{option.value}"):
        return words
    parts = (section.partition(":") for section in rc.sections)
    known = sorted({name for command, _, name in parts if name and command in _COMMANDS})
    raise UndefinedConfig(
        f"{option.place}: {option} is not defined in any rc file. "
        + nearest(option.value or "", known),
        option.value or "",
    )


def _parse(words: Iterator[Word], through: tuple[BazelOption, ...]) -> Iterator[BazelOption]:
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
