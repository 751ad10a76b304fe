"""Read the words that follow `pip install`, as pip does."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from harness.engine.config.declarations import pip_options
from harness.engine.config.declarations.lists import ListReader
from harness.engine.config.direct import local_path
from harness.engine.config.requirements import Requirements, Standing
from harness.engine.config.shell_lines import is_computed
from harness.errors import UsageError

_WHEELS_ONLY = "--only-binary=:all:"


def marks_a_stranger(words: Sequence[str]) -> bool:
    """With no package pip refuses it, so `triage` can end a report's notebook with it."""
    return list(words) == [_WHEELS_ONLY]


def take_pip_install(
    words: Sequence[str], where: str, folder: Path, found: Requirements, *, top: Path | None = None
) -> None:
    """`folder` is pip's working directory, and `top` the notebook's folder if that is another.

    What pip would refuse is missing, and is no error.
    """
    if marks_a_stranger(words):
        found.keep_to_wheels()
        return
    try:
        packages, options = pip_options.parse_install(words)
    except pip_options.Refused as refusal:
        found.lack(f"what pip is asked for ({where}), which it would refuse: {refusal}")
        return
    if options.keys() & {"help", "dry_run"}:
        return
    editables, files = options.get("editables", []), options.get("requirements", [])
    if "format_control" in options and ":all:" in options["format_control"].only_binary:
        del options["format_control"]
        found.prefers_wheels = True
    places = [options.get("index_url", ""), *options.get("extra_index_urls", ())]
    if any(map(is_computed, (*places, *options.get("find_links", ())))) and not found.wheels_only:
        found.lack(f"what pip takes from an index that a variable names ({where})")
        return
    tops = [(top or folder).resolve(), *filter(None, [found.project])]
    reader = ListReader(found, folder)
    reader.note_the_rest(options, where)
    reader.take_indexes(options, where, folder)
    if options.keys() & {"dependency_groups", "requirements_from_scripts"}:
        found.lack(f"the group or script that pip is given ({where}), which is not read")
    for name in options.get("constraints", ()):
        _take_file(name, where, replace(reader, standing=Standing.CONSTRAINT), tops)
    for word in filter(str.strip, packages):
        _take_package(word, where, reader, editable=False)
    for word in editables:
        _take_package(word, where, reader, editable=True)
    for name in files:
        _take_file(name, where, reader, tops)


def _take_file(name: str, where: str, reader: ListReader, tops: Sequence[Path]) -> None:
    """A notebook is contained, so it does not get to have any file of this machine read."""
    found = reader.found
    if found.wheels_only or any(
        map(local_path(name, reader.folder).resolve().is_relative_to, tops)
    ):
        reader.include(name, where, reader.folder)
    else:
        found.lack(f"a list of requirements ({where}), which is not beside the notebook")


def _take_package(word: str, where: str, reader: ListReader, *, editable: bool) -> None:
    if is_computed(word):
        reader.found.lack(f"a package that a variable names ({where})")
        return
    try:
        reader.take_package(word, where, editable=editable)
    except UsageError:
        reader.found.lack(f"a word that pip is given ({where}), which is not a requirement")
