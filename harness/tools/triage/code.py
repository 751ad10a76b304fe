"""Find the Python in a block of a report, and the output that was pasted along with it."""

import ast
import keyword
import re
import textwrap
import warnings
from dataclasses import dataclass

from harness import logs
from harness.engine.config.shell_lines import with_escapes, without_installs

_MOST_PROSE_LINES = 20
_STATEMENT = re.compile(
    r"\s*(import \w|from [\w.]+ import |(def|class) \w+[(:]|@\w|(with|for|if|while|try)\b.*:\s*$"
    r"|[\w.]+(, ?\w+)* ?= ?\S|(?!tf\.Tensor\(|array\(|tensor\()[\w.]+\(|[!%]+[a-z]|pip3? install )"
)
_IMPORT = re.compile(r"(?m)^\s*(import [\w.]+( as \w+)?|from [\w.]+ import .+)\s*(#.*)?$")
_MAGIC = re.compile(r"(?m)^([ \t]*)(\w+ = )?[!%]+[a-z].*")
_LOG_BEGINS = re.compile(
    r"Traceback \(most|-{20,}$|[\w.]+(Error|Exception): |(?i:(actual )?(output|result|log)s?:$)"
    r"|Segmentation fault|Aborted|Floating point exception"
)
_SENTENCE = re.compile(r"[A-Za-z][a-z']* [a-z']+[ :.]")
_PROMPT = re.compile(r"\s*(?:(>>>|In \[\d+\]:)|\.\.\.:?)(?: |$)")
_USUAL_IMPORTS = {
    "tf": "import tensorflow as tf",
    "np": "import numpy as np",
    "keras": "from tensorflow import keras",
    "layers": "from tensorflow.keras import layers",
    **{name: f"import {name}" for name in ("tensorflow", "numpy", "os", "sys", "math", "time")},
}


@dataclass(frozen=True)
class Snippet:
    cells: tuple[str, ...] = ()
    """One, or for a session at a prompt one for each statement."""
    rest: str = ""
    """The text that is not code."""
    output: str = ""
    """The part of that which the code printed."""


def find_code(text: str) -> Snippet:
    lines = text.split("\n")
    if any((prompt := _PROMPT.match(line)) and prompt[1] for line in lines):
        return _session(lines)
    if "Traceback (most" not in text and _is_python(whole := textwrap.dedent(text)):
        return Snippet((whole,)) if any(map(_STATEMENT.match, lines)) else Snippet(rest=text)
    end = next((at for at, line in enumerate(lines) if _is_log(line)), len(lines))
    start = next((at for at, line in enumerate(lines[:end]) if _STATEMENT.match(line)), end)
    code, tail = _without_prose(lines[start:end])
    if not code or not (_is_python(code) or _IMPORT.search(code)):
        return Snippet(rest=text)
    output = "\n".join(lines[end:])
    return Snippet((code,), "\n".join([*lines[:start], *tail, output]), output)


def has_import(code: str) -> bool:
    return bool(_IMPORT.search(code))


def needs_ipython(code: str) -> bool:
    return _syntax_error(code) is not None and _is_python(code)


def missing_imports(code: str) -> list[str]:
    """Reporters leave out those that everyone knows."""
    try:
        nodes = list(ast.walk(_parse(_plain(code))))
    except SyntaxError:
        return []
    names = [node for node in nodes if isinstance(node, ast.Name)]
    bound = {node.id for node in names if not isinstance(node.ctx, ast.Load)}
    bound |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    bound |= {n.asname or n.name.partition(".")[0] for n in nodes if isinstance(n, ast.alias)}
    bound |= {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    used = {node.id for node in names} - bound
    return [line for name, line in _USUAL_IMPORTS.items() if name in used]


def missing_calls(code: str) -> list[str]:
    """Of tests that were pasted without their class."""
    return [
        f"{node.name}({'tf.test.TestCase()' if node.args.args else ''})"
        for node in _definitions_alone(code)
        if isinstance(node, ast.FunctionDef) and node.name.startswith("test")
        if [each.arg for each in node.args.args] in ([], ["self"])
    ]


def runs_nothing(code: str) -> bool:
    return bool(_definitions_alone(code))


def _definitions_alone(code: str) -> list[ast.stmt]:
    """Its functions and classes, if it has nothing else but imports."""
    try:
        body = _parse(_plain(code)).body
    except SyntaxError:
        return []
    rest = [node for node in body if not isinstance(node, ast.Import | ast.ImportFrom | ast.Pass)]
    return rest if all(isinstance(node, ast.FunctionDef | ast.ClassDef) for node in rest) else []


def _session(lines: list[str]) -> Snippet:
    cells: list[str] = []
    printed = []
    for line in lines:
        prompt = _PROMPT.match(line)
        if prompt and prompt[1]:
            cells.append(line[prompt.end() :])
        elif prompt and cells:
            cells[-1] += "\n" + line[prompt.end() :]
        elif cells:
            printed.append(re.sub(r"^Out\[\d+\]: ?", "", line))
    return Snippet(tuple(filter(str.strip, cells)), "\n".join(printed), "\n".join(printed))


def _without_prose(lines: list[str]) -> tuple[str, list[str]]:
    """The code, and the lines after it. Code is never cut short to make it parse."""
    lines = textwrap.dedent("\n".join(lines)).split("\n")
    for _ in range(_MOST_PROSE_LINES):
        number = _syntax_error(_plain("\n".join(lines)))
        if number is None or number > len(lines) or _STATEMENT.match(line := lines[number - 1]):
            break
        after = lines[number - 1 :]
        if not any(map(_STATEMENT.match, after)) and _is_python(
            head := "\n".join(lines[: number - 1])
        ):
            return head, after
        if not _SENTENCE.match(line) or keyword.iskeyword(line.split()[0]):
            break
        lines[number - 1] = f"# {line}"
    return "\n".join(lines).strip("\n"), []


def _is_log(line: str) -> bool:
    return bool(_LOG_BEGINS.match(line) or (logs.parse_line(line) and not _STATEMENT.match(line)))


def _is_python(code: str) -> bool:
    return _syntax_error(_plain(code)) is None


def _plain(code: str) -> str:
    return _MAGIC.sub(r"\1pass", without_installs(with_escapes(code)))


def _syntax_error(code: str) -> int | None:
    """Its line."""
    try:
        _parse(code)
    except SyntaxError as error:
        return error.lineno or 1
    return None


def _parse(code: str) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return ast.parse(code)
        except (ValueError, RecursionError, MemoryError) as error:
            raise SyntaxError(str(error)) from None
