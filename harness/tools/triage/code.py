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
IMPORT = re.compile(r"(?m)^\s*(import [\w.]+( as \w+)?|from [\w.]+ import .+)\s*(#.*)?$")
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
    if not code or not (_is_python(code) or IMPORT.search(code)):
        return Snippet(rest=text)
    output = "\n".join(lines[end:])
    return Snippet((code,), "\n".join([*lines[:start], *tail, output]), output)


def needs_ipython(code: str) -> bool:
    return not isinstance(_parse(code), ast.Module) and _is_python(code)


def missing_imports(code: str) -> list[str]:
    """Reporters leave out those that everyone knows."""
    nodes = [node for statement in _statements(code) for node in ast.walk(statement)]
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
        for node in definitions_alone(code)
        if isinstance(node, ast.FunctionDef) and node.name.startswith("test")
        if [each.arg for each in node.args.args] in ([], ["self"])
    ]


def definitions_alone(code: str) -> list[ast.stmt]:
    """Its functions and classes, if it has nothing else but imports."""
    body = _statements(code)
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
        number = _parse(_plain("\n".join(lines)))
        if not isinstance(number, int) or number > len(lines):
            break
        head, after = "\n".join(lines[: number - 1]), lines[number - 1 :]
        if _STATEMENT.match(line := after[0]):
            break
        if not any(map(_STATEMENT.match, after)) and _is_python(head):
            return head, after
        if not _SENTENCE.match(line) or keyword.iskeyword(line.split()[0]):
            break
        lines[number - 1] = f"# {line}"
    return "\n".join(lines).strip("\n"), []


def _is_log(line: str) -> bool:
    return bool(_LOG_BEGINS.match(line) or (logs.parse_line(line) and not _STATEMENT.match(line)))


def _is_python(code: str) -> bool:
    return isinstance(_parse(_plain(code)), ast.Module)


def _plain(code: str) -> str:
    return _MAGIC.sub(r"\1pass", without_installs(with_escapes(code)))


def _statements(code: str) -> list[ast.stmt]:
    """None, if it is not Python."""
    parsed = _parse(_plain(code))
    return parsed.body if isinstance(parsed, ast.Module) else []


def _parse(code: str) -> ast.Module | int:
    """Its tree, or the line of its first error."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except SyntaxError as error:
        return error.lineno or 1
    except (ValueError, RecursionError, MemoryError):
        return 1
