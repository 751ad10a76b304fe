"""Read a requirements file as pip does, or a reporter's `pip freeze` as it was pasted."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from packaging.requirements import InvalidRequirement

from harness.engine.config.declarations import pip_options
from harness.engine.config.declarations.lockfiles import PYLOCK, read_lock
from harness.engine.config.direct import is_url, local_path, path_url, shown, standard_line
from harness.engine.config.markers import read_requirement
from harness.engine.config.requirements import Requirements, Standing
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
        for number, line in pip_options.logical_lines(read_text(file) if text is None else text):
            if not _PASTED.fullmatch(line):
                inside.take_line(line, f"{file.name}:{number}", file.parent)

    def take_line(self, line: str, where: str, beside: Path) -> None:
        """`beside` is the folder of the line's file, from which -r, -c and -f start."""
        line = line if self.found.wheels_only else pip_options.with_variables(line)
        try:
            requirement, options = pip_options.parse_file_line(line)
        except pip_options.Refused as refusal:
            raise UsageError(f"{where}: pip does not take this line: {refusal}.") from None
        requirement = requirement or options.get("editables", [""])[0]
        if unset := _UNSET.search(line):
            self.found.lack(
                f"what needs {unset[0]} ({where}), which is not set",
                self._name_with_url(requirement),
            )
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
        try:
            text = read_text(file)
        except UsageError:
            self.found.lack(f"the list {shown(file.name)} ({where}), which cannot be read")
        else:
            if PYLOCK.fullmatch(file.name):
                read_lock(file, self.found, self.standing)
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
