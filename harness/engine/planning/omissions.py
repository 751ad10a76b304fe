"""Tell when a failure is about a file that we did not copy, or a package that we left out."""

import os
import posixpath
import re
import shlex
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from harness.engine.judging.unverifiable import OF_THE_RELEASE
from harness.engine.planning.snapshot import Snapshot
from harness.engine.results.records import Attempt
from harness.outcomes import Cause, Outcome

_LAST_LINES = 5
_MOST_CHARACTERS = 1000
_IN_THE_COPY = re.compile(r"[^\s'\"]*/batch/case/")
_QUOTED_OR_PLAIN = re.compile(r"'([^']+)'|\"([^\"]+)\"|([\w@+~./-]+)")
_MODULE = re.compile(r"No module named '([\w.]+)'|cannot import name '(\w+)' from '([\w.]+)'")
_NO_FILE = re.compile(r"No such file|No file|FileNotFoundError|No module named|cannot import name")
_NOT_FOUND = re.compile(r"not ?found|n[o']t (exist|find|open)|unable to (open|find)", re.IGNORECASE)
_NO_PACKAGE = re.compile(
    r"(?:No module named '?|No package metadata was found for |DistributionNotFound: The ')(\w+)"
)

Attempts = Mapping[str | None, Sequence[Attempt]]
"""A cell's own under None, and under their ids those of its tests."""


def explained(attempt: Attempt, snapshot: Snapshot) -> Attempt:
    """If it failed for want of such a file, that is our fault. If it only names one, we say so."""
    for line in _last_words(attempt):
        text = _IN_THE_COPY.sub("", re.sub(r"\\+", "/", line[-_MOST_CHARACTERS:]))
        for name in _names_in(text):
            if not (advice := _advice(posixpath.normpath(name), snapshot)):
                continue
            if _NO_FILE.search(text) or _NOT_FOUND.search(text):
                return _as_error(attempt, advice)
            return attempt.model_copy(update={"message": f"{attempt.message} ({advice})"})
    return attempt


def excused(parts: Attempts, missing: Sequence[str], snapshot: Snapshot) -> Attempts:
    """With `missing` dependencies, a package that cannot be found is our fault.

    Nothing says which modules they would have brought, so any package from outside counts.
    """
    if not missing:
        return parts

    def error(attempt: Attempt, what: str) -> Attempt:
        return _as_error(attempt, f"{what}, and a declared dependency is not installed")

    def judged(attempt: Attempt) -> Attempt:
        name = _package_lacked(attempt, snapshot)
        return error(attempt, f"it needs {name}") if name else attempt

    found = {test: list(map(judged, attempts)) for test, attempts in parts.items()}
    tests = [each for test in parts if test for each in found[test]]
    is_changed = any(found[test] != list(parts[test]) for test in parts if test)
    if is_changed and not any(each.outcome is Outcome.FAIL for each in tests):
        found[None] = [  # The session failed only because those tests did.
            error(each, "tests lack a package") if each.cause is Cause.EXIT else each
            for each in found[None]
        ]
    return found


def _as_error(attempt: Attempt, reason: str) -> Attempt:
    return Attempt(outcome=Outcome.ERROR, reason=reason, log=attempt.log, suite=attempt.suite)


def _last_words(attempt: Attempt) -> list[str]:
    """Of a failure that no symptom explains. Any other attempt has none."""
    if attempt.outcome is not Outcome.FAIL or attempt.symptom:
        return []
    last_lines = attempt.log.splitlines()[-_LAST_LINES:] if attempt.cause is Cause.EXIT else []
    return [attempt.message or "", *last_lines]


def _package_lacked(attempt: Attempt, snapshot: Snapshot) -> str | None:
    for name in _NO_PACKAGE.findall("\n".join(_last_words(attempt))):
        is_own = not snapshot.lacks_extensions and any(
            (snapshot.folder / root / name / "__init__.py").exists() for root in ("", "src")
        )
        if not (is_own or name in sys.stdlib_module_names or name in OF_THE_RELEASE):
            return str(name)
    return None


def _names_in(text: str) -> Iterator[str]:
    """A bare word such as `data` is taken for a file only where a file is said to be missing."""
    for module, name, package in _MODULE.findall(text):
        path = (module or f"{package}.{name}").replace(".", "/")
        yield from (root + path + suffix for root in ("", "src/") for suffix in ("", ".py"))
    says_no_file = _NO_FILE.search(text)
    for word in map("".join, _QUOTED_OR_PLAIN.findall(text)):
        for name in dict.fromkeys((word, word.partition("*")[0], word.rstrip("."))):
            if re.search(r"[./]\w|\w/", name) or says_no_file:
                yield name


def _advice(name: str, snapshot: Snapshot) -> str | None:
    path = PurePosixPath(name)
    if path.is_absolute() or not os.path.exists(snapshot.source / name):
        return None
    if name.startswith("../"):
        return (
            f"{name} is outside the folder that is copied; "
            "run it with --project and a folder that holds both"
        )
    left_out = [each for each in (path, *path.parents) if str(each) in snapshot.left_out]
    if not left_out:
        return None
    flag = f"--include {shlex.quote(str(left_out[0]))}"
    return f"{name} was left out of the copy of {snapshot.source}; {flag} brings it in"
