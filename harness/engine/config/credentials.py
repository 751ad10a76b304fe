"""Tell which variables hold secrets, and find the passwords inside a URL or a command."""

import functools
import hashlib
import re
import urllib.parse
from collections.abc import Iterable, Iterator

HIDDEN = "***"

_SECRET_WORD = re.compile(
    r"[A-Z0-9]*(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|(API|ACCESS|ACCOUNT|PRIVATE|SECRET)KEY)\d*"
    r"|SECRETS|KEY|PASS|PWD|PAT|AUTH|AUTHORIZATION|CREDENTIALS?|COOKIE|SIG|SIGNATURE|WEBHOOK"
)
# As the last word, these make it a setting about a secret, or about a language model's tokens.
_SETTING = re.compile(r"FILE|PATH|DIR|NAME|TYPE|MODE|ID|LEN|LENGTH|SIZE|DIM|LIMIT|COUNT")
_SWITCH = re.compile(r"(?i)[01]?|true|false|yes|no|on|off|none")
_USER_INFO = re.compile(r"://([^\s:/@]*)(?::(?!\d+/)([^\s/]*|[^\s@]*))?@")
_FIELD = re.compile(r"(?<![\w-])([\w-]+)=(?=([^\s&;]+))")
_SHORTEST_TOKEN = 20  # GitHub takes a token in place of a user's name.


def is_secret(name: str, value: str) -> bool:
    return _is_named_secret(name, value) or any(passwords_in(value))


def secrets_among(variables: Iterable[tuple[str, str]]) -> dict[str, str]:
    return {name: value for name, value in variables if is_secret(name, value)}


def passwords_in(text: str) -> Iterator[str]:
    """From `https://me:PASSWORD@host`, `?token=PASSWORD` and the like, also percent-decoded."""
    found = [value for name, value in _FIELD.findall(text) if _is_named_secret(name, value)]
    for user, password in _USER_INFO.findall(text):
        found += [password] if password else []
        found += [user] if len(user) >= _SHORTEST_TOKEN else []
    for each in found:
        yield from (each, urllib.parse.unquote(each), urllib.parse.unquote_plus(each))


def without_passwords(text: str) -> str:
    """For a command as it was typed, where even a short password is known by its place."""
    for password in sorted(set(passwords_in(text)), key=len, reverse=True):
        text = re.sub(rf"(?<=[:=/]){re.escape(password)}(?![^\s@:&;'])", HIDDEN, text)
    return text


@functools.cache
def shown(name: str, value: str) -> str:
    """The value, or for a secret a digest that tells it from another, and is slow to guess from."""
    if not is_secret(name, value):
        return value
    data = value.encode("utf-8", "backslashreplace")
    return "secret." + hashlib.pbkdf2_hmac("sha256", data, name.encode(), 200_000, 4).hex()


def _is_named_secret(name: str, value: str) -> bool:
    words = re.split(r"[_-]", name.upper())
    says_so = any(map(_SECRET_WORD.fullmatch, words)) and not _SETTING.fullmatch(words[-1])
    return says_so and not _SWITCH.fullmatch(value)
