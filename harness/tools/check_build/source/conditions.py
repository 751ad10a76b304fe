"""Whether a `config_setting` holds for the planned build, and which branch a `select` takes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.engine.config.platforms import Platform
from harness.tools.check_build.source import starlark
from harness.tools.check_build.source.bazelrc import BazelOptions, RcFiles
from harness.tools.check_build.source.starlark import Rule, Unreadable
from harness.tools.check_build.source.tree import BazelPackage, text_of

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
_ALIASES = {"osx": "macos", "darwin": "macos", "arm64": "aarch64"}
_MAPPINGS = "platform_mappings"
_HOST_PLATFORMS = ("@local_config_platform//:host", "@platforms//host", "@platforms//host:host")
# These are not in the tree, but each is named for its constraints.
_APPLE_PLATFORM = re.compile(
    r"@(build_bazel_)?apple_support//(configs/)?platforms:"
    r"(?P<os>darwin|macos|ios|tvos|watchos)_(sim_)?(?P<cpu>arm64e?|x86_64)"
)
_DEFAULT = "//conditions:default"
_DEEPEST = 20
_TRUTH = (False, None, True).index
"""Conditions hold together as far as the least of them does, and as alternatives the greatest."""


@dataclass(frozen=True)
class Condition:
    holds: bool | None  # None when that cannot be told.
    place: str
    demands: frozenset[Demand] = frozenset()


@dataclass(frozen=True)
class Planned:
    """A tree, with the options and the platform that it will be built with."""

    tree: Path
    rc: RcFiles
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
        package, rule, fields = self._rule(label, written_in, depth)
        if rule.kind == "config_setting":
            demands = _demands(fields, rule.place)
            met = [self._meets(*each) for each in demands]
            return Condition(min(met, key=_TRUTH), rule.place, demands)
        if rule.kind == "alias":
            return self.condition(str(fields.get("actual")), package, depth + 1)
        members = fields.get("match_any") or fields.get("match_all")
        if rule.kind != "selects.config_setting_group" or not isinstance(members, list):
            raise Unreadable(f"{rule.place} is not a config_setting")
        held = [self.condition(str(member), package, depth + 1).holds for member in members]
        deciding = max if fields.get("match_any") else min
        return Condition(deciding(held, key=_TRUTH, default=True), rule.place)

    def _rule(
        self, label: str, written_in: BazelPackage, depth: int
    ) -> tuple[BazelPackage, Rule, dict[str, Any]]:
        if depth > _DEEPEST or not (resolved := written_in.resolve(label)):
            raise Unreadable(f"{label} is not defined in this tree")
        package, name = resolved
        if not (rule := starlark.rules(self.tree, package).get(name)):
            raise Unreadable(f"{package.file('BUILD').as_posix()} does not define {name}")
        fields = {
            key: starlark.evaluate(node, rule.file)
            for key, node in rule.fields.items()
            if key != "visibility" and not key.endswith("_properties")
        }
        return package, rule, fields

    def _meets(self, kind: str, wanted: str) -> bool | None:
        if kind == "define":
            key, _, value = wanted.partition("=")
            return self.options.defined(key) == value
        if kind == "constraint":
            return self._constraint(wanted)
        if (kind != "cpu" and kind not in _UNSET) or self._may_be_mapped(kind):
            return None
        if option := self.options.last(kind):
            return option.value == wanted
        return wanted in _CPUS[self.platform] if kind == "cpu" else wanted == _UNSET[kind]

    def _may_be_mapped(self, option: str) -> bool:
        """Only through a file of platform mappings does `--platforms` set other options."""
        if not self.options.last("platforms"):
            return False
        named = self.options.last("platform_mappings")
        return f"--{option}" in text_of(self.tree / ((named and named.value) or _MAPPINGS))

    def _constraint(self, label: str) -> bool | None:
        kind, _, value = label.removeprefix("@platforms//").partition(":")
        own = self._target().get(kind)
        return None if own is None else _ALIASES.get(value, value) == _ALIASES.get(own, own)

    def _target(self) -> dict[str, str]:
        """The `os` and the `cpu` that are built for, as far as they can be told."""
        named, cpu = self.options.last("platforms"), self.options.last("cpu")
        label = named.value if named else None
        if not label and cpu and cpu.value not in _CPUS[self.platform]:
            return {}
        try:
            return self._platform(label or _HOST_PLATFORMS[0], BazelPackage("", ""), 0)
        except Unreadable:
            return {}

    def _platform(self, label: str, written_in: BazelPackage, depth: int) -> dict[str, str]:
        if label in _HOST_PLATFORMS:
            return {"os": self.platform.system, "cpu": self.platform.machine}
        if apple := _APPLE_PLATFORM.fullmatch(label):
            return apple.groupdict()
        package, rule, fields = self._rule(label, written_in, depth)
        if rule.kind == "alias":
            return self._platform(str(fields.get("actual")), package, depth + 1)
        if rule.kind != "platform" or "flags" in fields:
            raise Unreadable(f"{rule.place} is not a plain platform")
        found: dict[str, str] = {}
        for parent in fields.get("parents", []):
            found |= self._platform(str(parent), package, depth + 1)
        for constraint in map(str, fields.get("constraint_values", [])):
            if stated := re.fullmatch(r"@platforms//(os|cpu):(\w+)", constraint):
                found[stated[1]] = stated[2]
            elif fields.get("parents"):
                raise Unreadable(
                    f"{rule.place} may replace its parent's constraints by other names"
                )
        return found


def plan_tree(
    tree: Path,
    flags: Sequence[str],
    platform: Platform,
    *,
    users_rc: bool = True,
    answers: Mapping[str, str] | None = None,
) -> Planned:
    """With `answers`, it is as it will be once `configure` has been given them."""
    rc = RcFiles(tree, users_too=users_rc, answers=answers)
    return Planned(tree, rc, rc.options(flags, platform.system), platform)


def possible_branches(
    planned: Planned, package: BazelPackage, labels: tuple[str, ...]
) -> tuple[list[str], dict[str, Condition]]:
    """Among the conditions that hold, Bazel drops each that another one narrows."""
    conditions = {label: planned.condition(label, package) for label in labels if label != _DEFAULT}
    holding = [each.demands for each in conditions.values() if each.holds]
    sure = [
        label
        for label, each in conditions.items()
        if each.holds and not any(each.demands and each.demands < other for other in holding)
    ]
    unsure = [label for label, each in conditions.items() if each.holds is None]
    return [label for label in [*(sure or [_DEFAULT]), *unsure] if label in labels], conditions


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
