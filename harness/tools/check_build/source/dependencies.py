"""Follow `deps` from the library that `import tensorflow` loads, to find another way to a client.

A path counts as sure only if each of its steps was evaluated for the planned build.
"""

import ast
import collections
import functools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness.tools.check_build.source import starlark
from harness.tools.check_build.source.conditions import Planned, possible_branches
from harness.tools.check_build.source.starlark import Unreadable
from harness.tools.check_build.source.tree import DECIDING_FUNCTION, BazelPackage

_Target = tuple[BazelPackage, str]
_MAIN_LIBRARIES = (
    (BazelPackage("", "tensorflow"), "tensorflow_framework"),
    (BazelPackage("", "tensorflow/python"), "pywrap_tensorflow_internal"),
)


@dataclass(frozen=True)
class _Scope:
    """Where an expression is written, and the arguments of the macro that it is in."""

    package: BazelPackage
    file: Path
    arguments: dict[str, tuple[ast.expr, "_Scope"]]
    depth: int = 0


class Dependencies:
    def __init__(self, planned: Planned) -> None:
        self._planned = planned
        self._module = functools.cache(self._read_module)
        self._rules = functools.cache(functools.partial(starlark.rules, planned.tree))
        self._macro = functools.cache(self._find_macro)
        self._taken = functools.cache(functools.partial(possible_branches, planned))
        self._edges = functools.cache(self._read_edges)

    def route_to(self, name: str, *, sure: bool) -> str | None:
        """The rules that lead to a target of that name, by any way but the deciding function."""
        reached: dict[_Target, tuple[str, ...]] = dict.fromkeys(_MAIN_LIBRARIES, ())
        pending = collections.deque(reached)
        while pending:
            target = pending.popleft()
            if target[1] == name:
                return " -> ".join(reached[target])
            if rule := self._rules(target[0]).get(target[1]):
                for following, is_sure in self._edges(target):
                    if following not in reached and (is_sure or not sure):
                        reached[following] = (*reached[target], f"{target[1]} ({rule.place})")
                        pending.append(following)
        return None

    def _read_edges(self, target: _Target) -> list[tuple[_Target, bool]]:
        package, name = target
        rule = self._rules(package)[name]
        if "header_only" in rule.kind:
            return []
        scope = _Scope(package, rule.file, {})
        return [
            (resolved, sure and field in ("deps", "actual"))
            for field, node in rule.fields.items()
            if field == "actual" or field.endswith("deps")
            for label, sure in self._labels(node, scope)
            if (resolved := package.resolve(label))
        ]

    def _labels(self, node: ast.AST, scope: _Scope) -> Iterator[tuple[str, bool]]:
        """Each label that the expression may hold, and whether it surely does."""
        match node:
            case ast.Constant(str() as label):
                yield label, True
            case ast.List() | ast.BinOp(op=ast.Add()) | ast.Call(ast.Name("clean_dep")):
                for part in ast.iter_child_nodes(node):
                    yield from self._labels(part, scope)
            case ast.Name(name) if name in scope.arguments:
                yield from self._labels(*scope.arguments[name])
            case ast.Call(ast.Name("select"), [ast.Dict() as branches]):
                yield from self._selected(branches, scope)
            case ast.Call(ast.Name(name)) if name == DECIDING_FUNCTION:
                return
            case ast.Call(ast.Name(name)) if expanded := self._expand(name, node, scope):
                yield from self._labels(*expanded)
            case _:
                for part in ast.iter_child_nodes(node):
                    yield from ((label, False) for label, _ in self._labels(part, scope))

    def _selected(self, branches: ast.Dict, scope: _Scope) -> Iterator[tuple[str, bool]]:
        try:
            keys = tuple(str(starlark.evaluate(key, scope.file)) for key in branches.keys)
            taken, conditions = self._taken(scope.package, keys)
            values = [branches.values[keys.index(label)] for label in taken]
            sure = len(taken) == 1 and all(each.holds is not None for each in conditions.values())
        except Unreadable:
            values, sure = branches.values, False
        for value in values:
            for label, is_sure in self._labels(value, scope):
                yield label, sure and is_sure

    def _expand(self, name: str, call: ast.Call, scope: _Scope) -> tuple[ast.expr, _Scope] | None:
        """What a macro such as `if_libtpu` returns, if that is all that it does."""
        if scope.depth > 10 or not (macro := self._macro(scope.package, scope.file, name)):
            return None
        function, home = macro
        names = [each.arg for each in function.args.args]
        defaults = zip(reversed(names), reversed(function.args.defaults), strict=False)
        given = [*zip(names, call.args, strict=False), *((k.arg, k.value) for k in call.keywords)]
        arguments = {key: (value, home) for key, value in defaults}
        arguments |= {str(key): (value, scope) for key, value in given}
        if value := starlark.returned_by(function):
            return value, _Scope(home.package, home.file, arguments, scope.depth + 1)
        return None

    def _find_macro(
        self, package: BazelPackage, file: Path, name: str, depth: int = 0
    ) -> tuple[ast.FunctionDef, _Scope] | None:
        for statement in self._module(file) if depth < 10 else ():
            match statement:
                case ast.FunctionDef() if statement.name == name:
                    return statement, _Scope(package, file, {})
                case ast.Assign([ast.Name(alias)], ast.Name(original)) if alias == name:
                    return self._find_macro(package, file, original, depth + 1)
                case ast.Expr(ast.Call(ast.Name("load"), [label, *plain], renamed)):
                    loaded = {_text(each): _text(each) for each in plain}
                    loaded |= {str(each.arg): _text(each.value) for each in renamed}
                    if name in loaded and (source := package.resolve(_text(label))):
                        home, bzl = source
                        return self._find_macro(home, home.file(bzl), loaded[name], depth + 1)
        return None

    def _read_module(self, file: Path) -> list[ast.stmt]:
        try:
            return starlark.parse(self._planned.tree, file).body
        except Unreadable:
            return []


def _text(node: ast.expr) -> str:
    return str(node.value) if isinstance(node, ast.Constant) else ""
