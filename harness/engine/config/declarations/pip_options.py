"""pip's own parsers, for a requirements file's lines and for `pip install`.

pip is imported only when one is called, since that takes a fifth of a second.
"""

import copy
import functools
import optparse
import shlex
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

# Older releases of pip, or `uv pip`, take these. None of them changes where a package comes from.
_OTHER_FLAGS = """--allow-all-external --process-dependency-links --use-wheel --no-use-wheel
--no-use-pep517 --system --reinstall --compile-bytecode --no-progress"""
_OTHER_OPTIONS = """--allow-external --allow-unverified --install-option --global-option
--prerelease --link-mode --index-strategy"""


class Refused(Exception):
    """pip would stop here."""


class _Parser(optparse.OptionParser):
    """Prints nothing, and reads neither pip.conf nor PIP_* variables."""

    def error(self, msg: str) -> NoReturn:
        raise Refused(
            msg if "/" not in msg else msg.partition(":")[0]
        )  # A URL may hold a password.


def logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each with the number of its first line, and without comments."""
    from pip._internal.req.req_file import ignore_comments, join_lines

    lines = (line.replace("\t", " ").rstrip() for line in text.split("\n"))
    yield from ignore_comments(join_lines(enumerate(lines, start=1)))


def with_variables(line: str) -> str:
    """A ${NAME} that is not set stays as it is."""
    from pip._internal.req.req_file import expand_env_variables

    return next(iter(expand_env_variables([(0, line)])))[1]


def parse_file_line(line: str) -> tuple[str, dict[str, Any]]:
    """The requirement, if any, and the options that the line sets, by pip's names for them."""
    from pip._internal.req.req_file import break_args_options

    requirement, rest = break_args_options(line)
    try:
        words = shlex.split(rest)
    except ValueError as error:
        raise Refused(str(error).lower()) from None
    return requirement.strip(), _parse(_file_parser(), words)[1] if words else {}


def parse_install(words: Sequence[str]) -> tuple[list[str], dict[str, Any]]:
    return _parse(_install_parser(), words)


def _parse(parser: _Parser, words: Sequence[str]) -> tuple[list[str], dict[str, Any]]:
    from pip._internal.exceptions import PipError

    unset = parser.get_default_values()
    try:
        values, arguments = parser.parse_args(list(words), copy.deepcopy(unset))
    except PipError as error:
        raise Refused(str(error)) from None
    given = {key: it for key, it in vars(values).items() if it != getattr(unset, key, None)}
    return arguments, given


@functools.cache
def _file_parser() -> _Parser:
    from pip._internal.req.req_file import build_parser

    return _parser_of(build_parser().option_list)


@functools.cache
def _install_parser() -> _Parser:
    from pip._internal.commands import create_command

    return _parser_of(create_command("install").parser.option_list_all)


def _parser_of(options: Sequence[optparse.Option]) -> _Parser:
    parser = _Parser(add_help_option=False)
    for option in map(copy.copy, options):
        if option.type == "choice":  # Each release of pip has other features to choose from.
            option.type = "string"
        if option.action in ("help", "version"):
            option.action, option.dest = "store_true", "help"
        parser.add_option(option)
    for names, action in ((_OTHER_FLAGS, "store_true"), (_OTHER_OPTIONS, "store")):
        for name in names.split():
            if not parser.has_option(name):
                parser.add_option(name, action=action)
    parser.set_defaults(index_url=None)  # So that naming the usual index counts.
    return parser
