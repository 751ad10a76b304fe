"""Read a project's requirements, or a reporter's `pip freeze` as it was pasted."""

import os
import re
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from harness.config.axes import TENSORFLOW_NAME
from harness.config.column import ProjectRequirements
from harness.config.project import Project
from harness.errors import UsageError
from harness.files import read_text

_OPTION = re.compile(r"(-[a-z]|--[a-z-]+)[\s=]*(.*)")
_INDEX_OPTIONS = {
    "-i": "index-url",
    "--index-url": "index-url",
    "--extra-index-url": "extra-index-url",
}
# What comes along when a terminal is pasted: fences, prompts, headings, and pip's own remarks.
_PASTED = re.compile(
    r"```.*|.*\bpip3? (freeze|list)\b.*|Package\s+Version.*|[- ]+"
    r"|(WARNING|DEPRECATION|\[notice\]).*"
)
_LISTED = re.compile(r"([\w.-]+)\s+(\d[\w.!+]*)(\s.*)?")  # A row of `pip list` or `conda list`.
_TEST_GROUPS = ("test", "tests", "testing")


@dataclass
class Requirements:
    """What the files hold."""

    requirements: list[str] = field(default_factory=list)
    constraints: list[str] = field(default_factory=list)
    tensorflow: list[Requirement] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    indexes: dict[str, str] = field(default_factory=dict)
    is_projects: bool = False
    """A project's own pins must all be met. A freeze is rebuilt as far as it can be."""

    @property
    def pinned_release(self) -> str | None:
        pins = [pin for requirement in self.tensorflow for pin in requirement.specifier]
        return next((pin.version.partition("+")[0] for pin in pins if pin.operator == "=="), None)

    def for_recipes(self) -> ProjectRequirements | None:
        if not (self.requirements or self.constraints):
            return None
        is_pinned = all("==" in each and "*" not in each for each in self.requirements)
        return ProjectRequirements(
            tuple(sorted(set(self.requirements))),
            tuple(sorted(set(self.constraints))),
            self.pinned_release if is_pinned and not self.is_projects else None,
        )

    def add(self, text: str, where: str, *, constraint: bool = False) -> None:
        try:
            requirement = Requirement(text)
        except InvalidRequirement:
            raise UsageError(f"{where}: not a requirement. Write it as numpy==1.26.4.") from None
        requirement.name = canonicalize_name(requirement.name)
        if TENSORFLOW_NAME.fullmatch(requirement.name):
            self.tensorflow.append(requirement)
        elif requirement.url:
            self.left_out.append(f"{requirement.name} ({where}), which comes from a URL or a path")
        else:
            (self.constraints if constraint else self.requirements).append(str(requirement))


def requirements_of(
    project: Project | None, given: Sequence[Path], needed: Iterable[str] = ()
) -> Requirements:
    """From the files that were given, or else from the project's own. `needed` are added."""
    files = given
    if project and not given:
        usual = (project.path / name for name in ("requirements.txt", "pyproject.toml"))
        files = project.requirements or [file for file in usual if file.is_file()][:1]
    found = read_requirements(files)
    found.is_projects = bool(project) and not given
    named = {Requirement(each).name for each in found.requirements}
    found.requirements += sorted(set(needed) - named)
    return found


def read_requirements(files: Sequence[Path]) -> Requirements:
    found = Requirements()
    for file in files:
        if file.suffix.lower() == ".toml":
            _read_pyproject(file, found)
        else:
            _read_list(file, found, (), constraint=False)
    return found


def _read_list(
    file: Path, found: Requirements, within: tuple[Path, ...], *, constraint: bool
) -> None:
    if file.resolve() in within:
        raise UsageError(f"{file} includes itself.")
    for number, line in _lines(read_text(file)):
        where = f"{file.name}:{number}"
        option = _OPTION.fullmatch(line)
        if option and option[1] in ("-r", "--requirement", "-c", "--constraint"):
            is_constraint = constraint or option[1] in ("-c", "--constraint")
            _read_list(
                file.parent / option[2],
                found,
                (*within, file.resolve()),
                constraint=is_constraint,
            )
        elif option and (setting := _INDEX_OPTIONS.get(option[1])):
            earlier = found.indexes.get(setting, "") if setting == "extra-index-url" else ""
            found.indexes[setting] = f"{earlier} {os.path.expandvars(option[2])}".strip()
        elif option:
            found.left_out.append(f"the option {option[1]} ({where})")
        elif re.match(r"\.|/|[A-Za-z]:\\|[a-z+]+://", line):
            found.left_out.append(f"a URL or a path ({where})")
        else:
            listed = _LISTED.fullmatch(line)
            found.add(f"{listed[1]}=={listed[2]}" if listed else line, where, constraint=constraint)


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Each logical line, with the number of its first, and without comments or hashes."""
    pending, first = "", 0
    for number, line in enumerate([*text.split("\n"), ""], start=1):
        first = first if pending else number
        pending += re.sub(r"(^|\s)#.*", "", line).rstrip()
        if pending.endswith("\\"):
            pending = pending[:-1] + " "
            continue
        whole, pending = (
            " ".join(word for word in pending.split() if not word.startswith("--hash")),
            "",
        )
        if whole and not _PASTED.fullmatch(whole):
            yield first, whole


def _read_pyproject(file: Path, found: Requirements) -> None:
    try:
        data = tomllib.loads(read_text(file))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{file}: not valid TOML: {error}.") from error
    project = data.get("project", {})
    declared_elsewhere = "dependencies" in project.get("dynamic", ()) or "poetry" in data.get(
        "tool", {}
    )
    if "dependencies" not in project and declared_elsewhere:
        raise UsageError(
            f"{file} has no [project] dependencies. Export them to a file, and pass it to -r."
        )
    groups = (project.get("optional-dependencies", {}), data.get("dependency-groups", {}))
    for_tests = [each for group in groups for name in _TEST_GROUPS for each in group.get(name, ())]
    for text in (*project.get("dependencies", ()), *for_tests):
        if isinstance(text, str):
            found.add(text, file.name)
