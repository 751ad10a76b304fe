"""Read a requirements file or a pasted `pip freeze` with pip's own parsers.

pip is imported only when one is called, since that takes a fifth of a second.
"""

import copy
import functools
import optparse
import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NoReturn

from packaging.requirements import InvalidRequirement

from harness.engine.config.declarations.tables import PYLOCK
from harness.engine.config.markers import read_requirement
from harness.engine.config.requirements import Requirements, Standing
from harness.engine.config.sources import is_url, local_path, path_url, safe_name, standard_line
from harness.errors import UsageError
from harness.files import read_text

# What comes along when a terminal is pasted: fences, prompts, headings, and pip's own remarks.
_PASTED = re.compile(
    r"```.*|.*\bpip3? (freeze|list)\b.*|Package\s+Version.*|[- ]+"
    r"|(WARNING|DEPRECATION|\[notice\]).*"
)
_LISTED = re.compile(r"([\w.-]+)\s+(\d[\w.!+]*)(\s.*)?")  # A row of `pip list` or `conda list`.
_UNSET = re.compile(r"\$\{[A-Z0-9_]+\}")
_INDEX_OPTIONS = ("index_url", "extra_index_urls", "no_index", "find_links", "trusted_hosts")
_NOT_FOLLOWED = {
    "pre": "--pre",
    "release_control": "--all-releases or --only-final",
    "format_control": "--no-binary or --only-binary",
    "config_settings": "--config-settings",
    "install_option": "--install-option",
    "global_option": "--global-option",
    "ignore_dependencies": "--no-deps",
}

# Older releases of pip, or `uv pip`, take these. None of them changes where a package comes from.
_OTHER_FLAGS = """--allow-all-external --process-dependency-links --use-wheel --no-use-wheel
--no-use-pep517 --system --reinstall --compile-bytecode --no-progress"""
_OTHER_OPTIONS = """--allow-external --allow-unverified --install-option --global-option
--prerelease --link-mode --index-strategy"""


@dataclass(frozen=True)
class ListReader:
    found: Requirements
    folder: Path
    """pip's working directory, from which a package's path starts."""
    standing: Standing = Standing.REQUIRED
    within: tuple[Path, ...] = ()

    def read(self, file: Path, text: str | None = None) -> None:
        if file.resolve() in self.within:
            raise UsageError(f"{file} includes itself.")
        self.found.files.append(file.resolve())
        inside = replace(self, within=(*self.within, file.resolve()))
        for number, line in logical_lines(read_text(file) if text is None else text):
            if not _PASTED.fullmatch(line):
                inside.take_line(line, f"{file.name}:{number}", file.parent)

    def take_line(self, line: str, where: str, beside: Path) -> None:
        """`beside` is the folder of the line's file, from which -r, -c and -f start."""
        from pip._internal.req.req_file import expand_env_variables

        if not self.found.wheels_only:  # A ${NAME} that is not set stays as it is.
            [(_, line)] = expand_env_variables([(0, line)])
        try:
            requirement, options = parse_file_line(line)
        except Refused as refusal:
            raise UsageError(f"{where}: pip does not take this line: {refusal}.") from None
        requirement = requirement or options.get("editables", [""])[0]
        if unset := _UNSET.search(line):
            name = self._name_with_url(requirement)
            self.found.lack(f"what needs {unset[0]} ({where}), which is not set", name)
            if options.keys().isdisjoint(_INDEX_OPTIONS):  # No other index may stand in for it.
                return
        self.note_the_rest(options, where)
        if requirement:
            hashes = options.get("hashes", {}).get("sha256", ())
            self.take_package(requirement, where, hashes, editable="editables" in options)
            if options.keys() & _INDEX_OPTIONS:
                self.found.left_out.append(
                    f"the index option after a package ({where}), which pip ignores too"
                )
        elif "requirements" in options:
            self.include(options["requirements"][0], where, beside)
        elif "constraints" in options:
            constraints = replace(self, standing=Standing.CONSTRAINT)
            constraints.include(options["constraints"][0], where, beside)
        else:
            links = options.get("find_links", [])[:1]
            self.take_indexes({**options, "find_links": links}, where, beside)

    def take_package(
        self, text: str, where: str, sha256: Sequence[str] = (), *, editable: bool = False
    ) -> None:
        if listed := _LISTED.fullmatch(text):
            text = f"{listed[1]}=={listed[2]}"
        text = standard_line(text, self.folder, editable=editable)
        self.found.add(text, where, self.standing, folder=self.folder, sha256=sha256)

    def include(self, name: str, where: str, beside: Path) -> None:
        if self.found.wheels_only or re.match(r"(?i)https?:", name):
            self.found.lack(f"a list of requirements ({where}), which is not fetched")
            return
        file = local_path(name, beside)
        if PYLOCK.fullmatch(file.name) and file.is_file():
            from harness.engine.config.declarations import lockfiles  # Slow to load.

            lockfiles.read_lock(file, self.found, self.standing)
            return
        try:
            text = read_text(file)
        except UsageError:
            self.found.lack(f"the list {safe_name(file.name)} ({where}), which cannot be read")
        else:
            self.read(file, text)

    def take_indexes(self, options: Mapping[str, Any], where: str, beside: Path) -> None:
        if not any(map(options.get, _INDEX_OPTIONS)) or not self.found.may_name_index(where):
            return
        indexes = self.found.indexes
        indexes.no_index |= options.get("no_index", False)
        if indexes.no_index:
            indexes.index_url, indexes.extra_index_urls = None, []
        else:
            if "index_url" in options:  # In pip it replaces the extra ones before it, too.
                indexes.index_url = self._index_url(options["index_url"])
                indexes.extra_index_urls = []
            indexes.extra_index_urls += map(self._index_url, options.get("extra_index_urls", ()))
        indexes.trusted_hosts += options.get("trusted_hosts", ())
        for link in options.get("find_links", ()):
            start = beside if os.path.exists(beside / link) else self.folder
            is_path = not is_url(link) or link.startswith("file:")
            place = str(local_path(os.path.expanduser(link), start)) if is_path else link
            indexes.find_links.append(place)

    def note_the_rest(self, options: Mapping[str, Any], where: str) -> None:
        named = (flag for key, flag in _NOT_FOLLOWED.items() if key in options)
        self.found.left_out += [f"the option {flag} ({where})" for flag in named]

    def _name_with_url(self, text: str) -> str:
        try:
            requirement = read_requirement(standard_line(text, self.folder))
        except InvalidRequirement:
            return ""
        return requirement.name if requirement.url else ""

    def _index_url(self, text: str) -> str:
        is_folder = not is_url(text) and os.path.isdir(self.folder / text)
        return path_url(text, self.folder) if is_folder else text


class Refused(Exception):
    """pip would stop here."""


def logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each with the number of its first line, and without comments."""
    from pip._internal.req.req_file import ignore_comments, join_lines

    lines = (line.replace("\t", " ").rstrip() for line in text.split("\n"))
    yield from ignore_comments(join_lines(enumerate(lines, start=1)))


def parse_file_line(line: str) -> tuple[str, dict[str, Any]]:
    """The requirement, if any, and the options that the line sets, by pip's names for them."""
    from pip._internal.req.req_file import break_args_options

    requirement, rest = break_args_options(line)
    try:
        words = shlex.split(rest)
    except ValueError as error:
        raise Refused(str(error).lower()) from None
    return requirement.strip(), _file_parser().read(words)[1] if words else {}


class _Parser(optparse.OptionParser):
    """With pip's options, but prints nothing, and reads neither pip.conf nor PIP_* variables."""

    def __init__(self, options: Sequence[optparse.Option]) -> None:
        super().__init__(add_help_option=False)
        for option in map(copy.copy, options):
            if option.type == "choice":  # Each release of pip has other features to choose from.
                option.type = "string"
            if option.action in ("help", "version"):
                option.action, option.dest = "store_true", "help"
            self.add_option(option)
        for names, action in ((_OTHER_FLAGS, "store_true"), (_OTHER_OPTIONS, "store")):
            for name in names.split():
                if not self.has_option(name):
                    self.add_option(name, action=action)
        self.set_defaults(index_url=None)  # So that naming the usual index counts.

    def read(self, words: Sequence[str]) -> tuple[list[str], dict[str, Any]]:
        """The arguments, and the options that the words set."""
        from pip._internal.exceptions import PipError

        unset = self.get_default_values()
        try:
            values, arguments = self.parse_args(list(words), copy.deepcopy(unset))
        except PipError as error:
            raise Refused(str(error)) from None
        given = {key: it for key, it in vars(values).items() if it != getattr(unset, key, None)}
        return arguments, given

    def error(self, msg: str) -> NoReturn:
        raise Refused(msg.partition(":")[0] if "/" in msg else msg)  # A URL may hold a password.


@functools.cache
def _file_parser() -> _Parser:
    from pip._internal.req.req_file import build_parser

    return _Parser(build_parser().option_list)


@functools.cache
def install_parser() -> _Parser:
    from pip._internal.commands import create_command

    return _Parser(create_command("install").parser.option_list_all)
