"""Whether a `config_setting` holds for the planned build: True, False, or None when unsure."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.builds.source import starlark
from harness.builds.source.layout import BazelPackage
from harness.builds.source.options import BazelOptions
from harness.builds.source.starlark import Unreadable
from harness.config.platforms import Platform

Demand = tuple[str, str]
"""`define`, `constraint` or the name of an option, with the value that it must have."""

_CPUS = {
    Platform.LINUX_X86_64: ("k8",),
    Platform.LINUX_AARCH64: ("aarch64",),
    Platform.WINDOWS_X86_64: ("x64_windows",),
    Platform.MACOS_ARM64: ("darwin_arm64",),
    Platform.MACOS_X86_64: ("darwin", "darwin_x86_64"),
}
_UNSET = {"crosstool_top": "", "apple_platform_type": "macos", "compilation_mode": "fastbuild"}
_ALIASES = {"osx": "macos", "arm64": "aarch64"}
_DEEPEST = 20


@dataclass(frozen=True)
class Condition:
    holds: bool | None
    place: str
    demands: frozenset[Demand] = frozenset()


@dataclass(frozen=True)
class Planned:
    tree: Path
    options: BazelOptions
    platform: Platform

    def condition(self, label: str, written_in: BazelPackage, depth: int = 0) -> Condition:
        try:
            return self._condition(label, written_in, depth)
        except Unreadable as unreadable:
            return Condition(None, str(unreadable))

    def _condition(self, label: str, written_in: BazelPackage, depth: int) -> Condition:
        if label.startswith("@platforms//"):
            return Condition(self._constraint(label), label, frozenset({("constraint", label)}))
        if depth > _DEEPEST or not (resolved := written_in.resolve(label)):
            raise Unreadable(f"{label} is not defined in this tree")
        package, name = resolved
        place, rule, fields = self._rule(package, name)
        if rule == "config_setting":
            demands = _demands(fields, place)
            return Condition(_all(self._meets(*each) for each in demands), place, demands)
        if rule == "alias":
            return self.condition(str(fields.get("actual")), package, depth + 1)
        members = fields.get("match_any") or fields.get("match_all")
        if rule != "selects.config_setting_group" or not isinstance(members, list):
            raise Unreadable(f"{place} is not a config_setting")
        held = [self.condition(str(member), package, depth + 1).holds for member in members]
        return Condition(_any(held) if fields.get("match_any") else _all(held), place)

    def _rule(self, package: BazelPackage, name: str) -> tuple[str, str, dict[str, Any]]:
        modern = package.file("BUILD.bazel")
        file = modern if (self.tree / modern).is_file() else package.file("BUILD")
        for statement in starlark.parse(self.tree, file).body:
            if isinstance(statement, ast.Expr) and isinstance(call := statement.value, ast.Call):
                given = {str(each.arg): each.value for each in call.keywords}
                named = given.pop("name", None)
                if isinstance(named, ast.Constant) and named.value == name:
                    given.pop("visibility", None)
                    fields = {key: starlark.evaluate(node, file) for key, node in given.items()}
                    return f"{file.as_posix()}:{call.lineno}", ast.unparse(call.func), fields
        raise Unreadable(f"{file.as_posix()} does not define {name}")

    def _meets(self, kind: str, wanted: str) -> bool | None:
        if kind == "define":
            key, _, value = wanted.partition("=")
            return self.options.defined(key) == value
        if kind == "constraint":
            return self._constraint(wanted)
        if kind != "cpu" and kind not in _UNSET:
            return None
        if option := self.options.last(kind):
            return option.value == wanted
        if self.options.last("platforms"):  # A platform mapping may set the option.
            return None
        return wanted in _CPUS[self.platform] if kind == "cpu" else wanted == _UNSET[kind]

    def _constraint(self, label: str) -> bool | None:
        cpu = self.options.last("cpu")
        if self.options.last("platforms") or (cpu and cpu.value not in _CPUS[self.platform]):
            return None
        kind, _, value = label.removeprefix("@platforms//").partition(":")
        own = {"os": self.platform.system, "cpu": self.platform.machine}.get(kind)
        return None if own is None else _ALIASES.get(value, value) == _ALIASES.get(own, own)


def _demands(fields: dict[str, Any], place: str) -> frozenset[Demand]:
    try:
        demands = {
            *dict(fields.get("values", {})).items(),
            *(("define", f"{k}={v}") for k, v in dict(fields.get("define_values", {})).items()),
            *(("constraint", label) for label in fields.get("constraint_values", [])),
            *(("flag", label) for label in fields.get("flag_values", {})),
        }
    except (TypeError, ValueError):
        demands = set()
    if not demands:
        raise Unreadable(f"{place} states no condition that can be read")
    return frozenset((str(kind), str(value)) for kind, value in demands)


def _all(values: Iterable[bool | None]) -> bool | None:
    seen = set(values)
    return False if False in seen else None if None in seen else True


def _any(values: Iterable[bool | None]) -> bool | None:
    seen = set(values)
    return True if True in seen else None if None in seen else False
