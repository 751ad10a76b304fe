"""Evaluate the small part of Starlark in which TensorFlow states its conditions. None is run."""

import ast
import functools
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.tools.check_build.source.tree import BazelPackage, text_of

_SAME_LABEL = ("clean_dep", "Label", "str")


class Unreadable(Exception):
    """The tree says something that only Bazel could evaluate. The answer is then unknown."""


@dataclass(frozen=True)
class Select:
    branches: dict[str, list[Any]]
    lines: dict[str, int]
    line: int


@dataclass(frozen=True)
class Rule:
    kind: str
    fields: dict[str, ast.expr]
    file: Path
    place: str


def parse(tree: Path, file: Path) -> ast.Module:
    try:
        return _parse(text_of(tree / file))
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        line = getattr(error, "lineno", None) or 1
        raise Unreadable(f"{file.as_posix()}:{line} cannot be parsed") from error


@functools.lru_cache(maxsize=16)
def _parse(source: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):  # Starlark allows escapes that Python warns of.
        return ast.parse(source)


def rules(tree: Path, package: BazelPackage) -> dict[str, Rule]:
    """Those that the package's BUILD file names in so many words."""
    modern = package.file("BUILD.bazel")
    file = modern if (tree / modern).is_file() else package.file("BUILD")
    found = {}
    for statement in parse(tree, file).body:
        if isinstance(statement, ast.Expr) and isinstance(call := statement.value, ast.Call):
            fields = {str(each.arg): each.value for each in call.keywords}
            if isinstance(name := fields.pop("name", None), ast.Constant):
                place = f"{file.as_posix()}:{call.lineno}"
                found[str(name.value)] = Rule(ast.unparse(call.func), fields, file, place)
    return found


def returned_by(function: ast.FunctionDef) -> ast.expr | None:
    """None if it does more than return one expression."""
    match function.body[1:] if ast.get_docstring(function) else function.body:
        case [ast.Return(value)]:
            return value
    return None


def evaluate(node: ast.expr | None, file: Path) -> Any:
    value = functools.partial(evaluate, file=file)
    match node:
        case ast.Constant(str() as text):
            return text
        case ast.List(items):
            return [value(item) for item in items]
        case ast.Dict(keys, values):
            return {str(value(key)): value(item) for key, item in zip(keys, values, strict=True)}
        case ast.BinOp(left, ast.Add(), right):
            first, second = value(left), value(right)
            if isinstance(first, list) and isinstance(second, list):
                return first + second
        case ast.Call(ast.Name("select"), [ast.Dict() as choice]):
            branches = {label: list(values) for label, values in value(choice).items()}
            lines = {str(value(key)): key.lineno for key in choice.keys if key}
            return [Select(branches, lines, node.lineno)]
        case ast.Call(ast.Name(name), [argument], []) if name in _SAME_LABEL:
            return value(argument)
        case ast.Call(ast.Name("if_oss"), [public, *_]):
            return value(public)
        case ast.Call(ast.Name("if_google"), [_, public]):
            return value(public)
        case ast.Call(ast.Name("if_google"), [_], []):
            return []
        case ast.Call(ast.Name("dict"), [] | [_] as start, keywords):
            pairs = value(start[0]) if start else {}
            if isinstance(pairs, dict) or pairs == []:
                return dict(pairs) | {str(each.arg): value(each.value) for each in keywords}
    line = node.lineno if node else 1
    raise Unreadable(f"{file.as_posix()}:{line} holds an expression that only Bazel can evaluate")
