"""Write a call as a script that needs only TensorFlow and NumPy, and prints the result."""

import ast
import functools
import re
from collections.abc import Iterable

from harness.engine.planning.jobs import GUEST_FOLDER
from harness.guest.sweep.program import API, Call

_START = "import numpy as np\nimport tensorflow as tf\n\ntf.compat.v1.enable_eager_execution()"
_WORD = re.compile(r"(?<![\w.])\w+")


def script_for(name: str, call: Call, mode: str) -> str:
    lines = [f"{variable} = {source}" for variable, source, _ in call.inputs]
    lines += [*call.setup.splitlines(), f"show({call.in_mode(mode)})"]
    body = "\n".join(named(line, name) for line in lines)
    return "\n\n\n".join([_START, *_needed_by(body), body]) + "\n"


def script_for_default(name: str, parameter: str) -> str:
    shown = f"inspect.signature({name}).parameters[{parameter!r}].default"
    return f"import inspect\n\nimport tensorflow as tf\n\nprint({parameter!r}, {shown})\n"


def named(text: str, name: str) -> str:
    return text.replace(f"{API}(", f"{name}(")


def _needed_by(text: str) -> Iterable[str]:
    functions, unread = _prelude(), [text]
    needed: set[str] = set()
    while unread:
        new = functions.keys() & set(_WORD.findall(unread.pop())) - needed
        needed |= new
        unread += [functions[each] for each in new]
    return [source for name, source in functions.items() if name in needed]


@functools.cache
def _prelude() -> dict[str, str]:
    """The source of each function, without its annotations."""
    tree = _Unannotated().visit(ast.parse((GUEST_FOLDER / "sweep" / "prelude.py").read_bytes()))
    functions = (each for each in tree.body if isinstance(each, ast.FunctionDef))
    return {each.name: ast.unparse(each) for each in functions}


class _Unannotated(ast.NodeTransformer):
    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        return ast.copy_location(ast.Assign([node.target], node.value or node.target), node)
