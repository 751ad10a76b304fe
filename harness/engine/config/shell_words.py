"""Split a shell script into its simple commands, and say where each word stands.

`shlex` gives no positions, and knows neither `$(...)` nor here-documents.
"""

import re
import shlex
from dataclasses import dataclass, field

import regex

_BLANK = re.compile(r"(?:[ \t]|\\\n)*(?:#.*)?")
_REDIRECTION = re.compile(r"&>>?|\d*(?:<<<|<<-?|[<>]&|>[>|]|<>|[<>])(?!\()")
_OPERATOR = re.compile(r"&&|\|[|&]?|;;?|[&()\n]")
_WORD = regex.compile(
    r"""(?sx) (?: \\. | '[^']*' | "(?: \\. | \$(?&group) | [^"\\] )*+" | `[^`]*`
    | (?: [$<>] | (?<==) ) (?&group) | (?: \$\{ | \{(?!\s[^{}]*[;\n]\s*\}) ) [^{}\n]* \}
    | [^\s\\'"`;&|()<>] )++
    (?(DEFINE) (?<group> \( (?: \\. | '[^']*' | "[^"]*" | [^()] | (?&group) )*+ \) ))"""
)


@dataclass(frozen=True)
class ShellWord:
    text: str
    """Without its quotes."""
    start: int
    end: int


@dataclass
class ShellCommand:
    after: str
    """The operators between it and the one before, such as `&&` or `|`."""
    words: list[ShellWord] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    """Those of its redirections."""


def commands_in(script: str) -> list[ShellCommand]:
    """Up to a quote that is never closed, where the shell stops too."""
    commands = [ShellCommand("")]
    documents: list[str] = []
    redirection, at = "", 0
    while (at := _end(_BLANK, script, at)) < len(script):
        if found := _REDIRECTION.match(script, at):
            redirection, at = found[0], found.end()
        elif found := _OPERATOR.match(script, at):
            at = found.end()
            if commands[-1].words:
                commands.append(ShellCommand(""))
            commands[-1].after += found[0].strip()
            while found[0] == "\n" and documents:
                last_line = re.escape(documents.pop(0))
                at = _end(re.compile(rf"(?ms).*?(^\t*{last_line}$\n?|\Z)"), script, at)
        elif word := _WORD.match(script, at):
            text = _unquoted(word[0])
            if not redirection:
                commands[-1].words.append(ShellWord(text, at, word.end()))
            elif redirection.lstrip("0123456789") in ("<<", "<<-"):
                documents.append(text)
            elif not redirection.endswith(("&", "<<<")):
                commands[-1].files.append(text)
            redirection, at = "", word.end()
        elif script[at].isspace():
            at += 1
        else:
            commands.pop()
            break
    return [command for command in commands if command.words]


def _end(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at


def _unquoted(word: str) -> str:
    try:
        return " ".join(shlex.split(word.replace("\\\n", "")))
    except ValueError:  # An apostrophe inside backticks, say.
        return word
