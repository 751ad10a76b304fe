"""Foresee, from its text, the lines that a tree's `configure` will write. It is never run."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from harness.tools.check_build.source.bazelrc import Word
from harness.tools.check_build.source.layout import text_of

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


def script_of(tree: Path) -> tuple[str, str]:
    """Its name and its text. The oldest trees have it in shell."""
    name = "configure.py" if (tree / "configure.py").is_file() else "configure"
    return name, text_of(tree / name)


def foreseen_configs(tree: Path) -> list[Word]:
    """The `build:NAME` lines, which do nothing until they are selected."""
    name, text = script_of(tree)
    lines = [_line(found[1], name, found) for found in _CONFIG_LINE.finditer(text)]
    unknown = {line.text.split()[0] for line in lines if _UNKNOWN_CHOICE.search(line.text)}
    lines += [
        _line(f"build:{found['config']} --define={found['define']}=true", name, found)
        for found in _QUESTION.finditer(text)
        if found["config"]
    ]
    return [line for line in lines if line.text.split()[0] not in unknown]


def foreseen_defines(tree: Path, answers: Mapping[str, str]) -> Iterator[Word]:
    """What these answers switch on. A question that has none takes its default."""
    name, text = script_of(tree)
    for found in (*_QUESTION.finditer(text), *_SHELL_QUESTION.finditer(text)):
        answer = answers.get(found["variable"]) or found.groupdict().get("default", "")
        if answer.lower() in ("1", "t", "true", "y", "yes"):
            yield _line(f"build --define={found['define']}=true", name, found)


def _line(text: str, script: str, found: re.Match[str]) -> Word:
    number = found.string.count("\n", 0, found.start()) + 1
    return Word(text, f"{script}:{number}")
