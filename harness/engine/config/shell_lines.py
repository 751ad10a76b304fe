"""Find the install commands in a notebook's cells, as IPython and the shell see them."""

import itertools
import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import regex

_TOKEN = regex.compile(
    r"""(?sx) [^\S\n] | \\\n | \#[^\n]*
    | (?<redirection> &>>? | \d* (?: <<< | <<-? | [<>]& | >[>|] | <> | [<>] ) (?!\() )
    | (?<operator> && | \|[|&]? | ;;? | [&()\n] )
    | (?<word> (?: \\. | '[^']*' | "(?: \\. | \$(?&group) | [^"\\] )*+" | `[^`]*`
        | (?: [$<>] | (?<==) ) (?&group) | (?: \$\{ | \{(?!\s[^{}]*[;\n]\s*\}) ) [^{}\n]* \}
        | [^\s\\'"`;&|()<>] )++ )
    (?(DEFINE) (?<group> \( (?: \\. | '[^']*' | "[^"]*" | [^()] | (?&group) )*+ \) ))"""
)

_CELL_MAGIC = re.compile(r"(?:[ \t]*(?:#.*)?\n)*[ \t]*%%(?P<magic>.*)\n?")
_OF_THE_SHELL = re.compile(r"(bash|sh|shell|sx|system|!|script( +-\S+)* +(\S*/)?(ba|z)?sh)(\s|$)")
_OF_PYTHON = re.compile(r"(capture|time|timeit|prun)(\s|$)")
_ESCAPED = re.compile(
    r"""(?x) [ \t]*+ (?P<target> [\w.,()\[\]'"* \t]+ = [ \t]* )?
    (?P<escape> !!? | %(?:sx|system|shell)[ ] | % ) (?P<line> (?:.*\\\n)* .* )"""
)
_BARE = re.compile(r"[ \t]*(?P<line>(?:.*\\\n)*.*)")
_PYTHON = re.compile(
    r"""(?sx) \#[^\n]* | \\. | (?P<quote>'''|\"\"\") (?:\\.|.)*? (?:(?P=quote)|\Z)
    | '(?:\\.|[^'\\\n])*' | "(?:\\.|[^"\\\n])*" | [()\[\]{}\n]"""
)
_MAGICS = re.compile(r"(pip|uv|conda|mamba|micromamba|cd|env|set_env)\s")
_ASSIGNMENT = re.compile(r"(?s)(\w+)=(.*)")
_KEYWORDS = {"if", "then", "elif", "else", "while", "until", "do", "!", "{"}
_WRAPPERS = {"sudo", "env", "time", "timeout", "nohup", "command", "exec", "xargs"}
_PROGRAMS = {
    r"pip[\d.]*(\.exe)?": "pip",
    "uv": "uv",
    "conda|mamba|micromamba": "conda",
    "apt|apt-get": "apt",
    r"setup\.py": "setup.py",
}
_ACTIONS = {"install", "uninstall", "update", "upgrade", "remove", "purge", "develop", "sync"}
_NOTHING = "echo"  # Both `sh` and `cmd` have it.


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

    @property
    def own_words(self) -> list[ShellWord]:
        """Without the keywords that it stands after, such as `then`."""
        return list(itertools.dropwhile(lambda it: it.text in _KEYWORDS, self.words)) or self.words


def commands_in(script: str) -> list[ShellCommand]:
    """Its simple commands, up to a quote that is never closed, where the shell stops too.

    `shlex` gives no positions, and knows neither `$(...)` nor here-documents.
    """
    commands = [ShellCommand("")]
    documents: list[str] = []
    redirection, at = "", 0
    while token := _TOKEN.match(script, at):
        at = token.end()
        if token["redirection"]:
            redirection = token[0]
        elif token["operator"]:
            if commands[-1].words:
                commands.append(ShellCommand(""))
            commands[-1].after += token[0].strip()
            while token[0] == "\n" and documents:
                last = re.compile(rf"(?m)^\t*{re.escape(documents.pop(0))}$\n?").search(script, at)
                at = last.end() if last else len(script)
        elif token["word"]:
            text = _unquoted(token[0])
            if not redirection:
                commands[-1].words.append(ShellWord(text, *token.span()))
            elif redirection.lstrip("0123456789") in ("<<", "<<-"):
                documents.append(text)
            elif not redirection.endswith(("&", "<<<")):
                commands[-1].files.append(text)
            redirection = ""
    complete = commands if at == len(script) else commands[:-1]
    return [command for command in complete if command.words]


def _unquoted(word: str) -> str:
    try:
        return " ".join(shlex.split(word.replace("\\\n", "")))
    except ValueError:  # An apostrophe inside backticks, say.
        return word


@dataclass(frozen=True)
class Install:
    program: str
    """`pip`, `uv` for `uv pip`, `conda`, `apt` or `setup.py`, however it was spelt."""
    action: str
    """`install`, or another that changes what is installed, or `config` for `pip config set`."""
    words: tuple[str, ...]
    """Its other arguments, as the program would get them. But see `is_computed`."""
    folder: str
    """Where `cd` and `%cd` have led, from the notebook's folder."""
    variables: Mapping[str, str]
    """Those that were set for it: before its name, with `export`, or with `%env`."""


@dataclass(frozen=True)
class _Place:
    folder: str = "."
    variables: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class _Script:
    """A line of a cell that IPython gives to the shell or to a magic, or a whole cell's body."""

    text: str
    start: int
    """Where it starts in the cell, with its escape."""
    end: int
    escape: str = ""
    is_assigned: bool = False


def is_computed(word: str) -> bool:
    """Whether only a run would tell its value, as with `$NAME`, `{name}` or `$(cat list)`."""
    return bool(re.search(r"[$`{]|^[<>]\(", word))


def installs_by_cell(sources: Iterable[str]) -> Iterator[list[Install]]:
    """One list for each of a notebook's cells."""
    notebook = _Place()
    for source in sources:
        found = []
        for script in _scripts(source):
            place, has_installed = notebook, False
            for command in commands_in(script.text):
                install = _install(command, place)
                is_fallback = has_installed and command.after == "||"
                if install and not is_fallback:
                    found.append(install)
                has_installed = install is not None
                place = _moved(place, command, is_magic=script.escape == "%")
            if script.escape == "%":
                notebook = place
        yield found


def modules_run(source: str) -> set[str]:
    """Those that a cell's other commands run, with `python -m` or as `pytest` and `pip`."""
    found = set()
    for script in _scripts(without_installs(source)):
        for command in commands_in(script.text):
            name, *rest = (word.text for word in command.own_words)
            if _is_python(name) and "-m" in rest[:-1]:
                found.add(rest[rest.index("-m") + 1].partition(".")[0])
            elif name in ("pytest", "py.test", "pip", "pip3"):
                found.add("pip" if name.startswith("pip") else "pytest")
    return found


def without_installs(source: str) -> str:
    """All else on their lines still runs, and each line stays at its number."""
    for script in reversed(list(_scripts(source))):
        source = source[: script.start] + _rewritten(script, source) + source[script.end :]
    return source


def with_escapes(text: str) -> str:
    """Pasted code as a cell: an install command that stands among Python gets its `!`."""
    for line in reversed(list(_lines(text, 0))):
        first = commands_in(line["line"])[:1] if line.re is _BARE else []
        if first and _install(first[0], _Place()):
            text = f"{text[: line.start('line')]}!{text[line.start('line') :]}"
    return text


def _scripts(source: str) -> Iterator[_Script]:
    start = 0
    while cell := _CELL_MAGIC.match(source, start):
        start = cell.end()
        if _OF_THE_SHELL.match(cell["magic"]):
            yield _Script(source[start:], start, len(source))
        if not _OF_PYTHON.match(cell["magic"]):
            return
    lines = [line for line in _lines(source, start) if line["line"].strip()]
    for line in lines:
        text = line["line"].replace("\\\n", "  ")
        if line.re is _BARE:
            # A cell of one line may leave out the `%`.
            if len(lines) == 1 and _MAGICS.match(text) and not re.match(r"\w+\s+[=(]", text):
                yield _Script(text, *line.span("line"), "%")
        elif line["escape"] != "%" or _MAGICS.match(text):
            escape = line["escape"]
            yield _Script(text, line.start("escape"), line.end(), escape, bool(line["target"]))


def _lines(source: str, at: int) -> Iterator[re.Match[str]]:
    """Each line that starts a statement, so none inside a string or brackets."""
    while at < len(source):
        if escaped := _ESCAPED.match(source, at):
            yield escaped
            at = escaped.end() + 1
            continue
        if bare := _BARE.match(source, at):
            yield bare
        at = _end_of_statement(source, at)


def _end_of_statement(source: str, at: int) -> int:
    depth = 0
    for token in _PYTHON.finditer(source, at):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if token[0] == "\n" and depth <= 0:
            return token.end()
    return len(source)


def _install(command: ShellCommand, place: _Place) -> Install | None:
    words = [word.text for word in command.own_words]
    variables, is_wrapped, is_fed = dict(place.variables), False, False
    for at, word in enumerate(words):
        rest = words[at + 1 :]
        if program := _program(word):
            action = _place_of_action(program, rest)
            if action is None:
                return None
            others = [*rest[:action], *rest[action + 1 :]]
            if program == "uv":
                others.remove("pip")
            if is_fed:
                others.append("$(xargs)")
            return Install(program, rest[action], tuple(others), place.folder, variables)
        # Of a wrapper's option, as in `sudo -u root` or `timeout 60`.
        is_value = words[at - 1] in ("-u", "-W", "-X", "-I") or word[:1].isdigit()
        if assignment := _ASSIGNMENT.fullmatch(word):
            variables[assignment[1]] = assignment[2]
        elif word in _WRAPPERS or _is_python(word):
            is_wrapped, is_fed = True, is_fed or word == "xargs"
        elif not (is_wrapped and (word.startswith("-") or is_value)):
            return None
    return None


def _program(word: str) -> str | None:
    name = posixpath.basename(word.removeprefix("-m"))
    return next((kind for names, kind in _PROGRAMS.items() if re.fullmatch(names, name)), None)


def _is_python(word: str) -> bool:
    return is_computed(word) or bool(re.fullmatch(r"(.*/)?py(thon)?[\d.]*(\.exe)?", word))


def _place_of_action(program: str, words: list[str]) -> int | None:
    """Only options and their values may stand before it."""
    awaits_pip = program == "uv"
    for at, word in enumerate(words):
        if word == "pip" and awaits_pip:
            awaits_pip = False
        elif word in _ACTIONS or (program == "pip" and word == "config" and "set" in words):
            return None if awaits_pip else at
        elif not (word.startswith("-") or (at and words[at - 1].startswith("-"))):
            return None
    return None


def _moved(place: _Place, command: ShellCommand, *, is_magic: bool) -> _Place:
    """The folder and the variables that the next command gets."""
    name, *rest = (word.text for word in command.own_words)
    if name in ("cd", "pushd", "popd"):
        to = " ".join(word for word in rest if not word.startswith("-")) or "$OLDPWD"
        folder = posixpath.join(place.folder, to)
        return replace(place, folder=folder if is_computed(folder) else posixpath.normpath(folder))
    if is_magic and name in ("env", "set_env"):
        rest = [re.sub(r"\s*=\s*|\s+", "=", " ".join(rest), count=1)]
    elif name != "export":
        return place
    assigned = {each[1]: each[2] for each in map(_ASSIGNMENT.fullmatch, rest) if each}
    return replace(place, variables={**place.variables, **assigned})


def _rewritten(script: _Script, source: str) -> str:
    commands = commands_in(script.text)
    gone: list[ShellCommand] = []
    for before, command in zip([None, *commands], commands, strict=False):
        # With nothing to read, `grep` would fail the line.
        is_filter = command.after.startswith("|") and command.words[0].text in ("grep", "egrep")
        if _install(command, _Place()) or (is_filter and gone and gone[-1] is before):
            gone.append(command)
    original = source[script.start : script.end]
    if not gone:
        return original
    text = script.text
    for command in reversed(gone):
        first, *others = command.own_words
        for word in reversed(others):
            text = text[: word.start].rstrip(" ") + text[word.end :]
        text = text[: first.start] + _NOTHING + text[first.end :]
    if not script.escape:
        return text
    has_files = any(file != "/dev/null" for command in gone for file in command.files)
    if len(gone) < len(commands) or has_files or script.is_assigned:
        text = ("!" if script.escape == "%" else script.escape) + text
    else:
        text = "pass"
    return text + "\n" * original.count("\n")
