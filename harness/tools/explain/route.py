"""Explain a log: search it, and hold the user's packages against their release."""

from collections.abc import Sequence
from pathlib import Path
from typing import IO

from packaging.version import Version

from harness.engine.config.catalogue import load_catalogue
from harness.engine.config.other_builds import parse_python
from harness.errors import UsageError, parsed
from harness.tools.explain.answer import Explanation, answer_for, release_in
from harness.tools.explain.log_text import decoded
from harness.tools.explain.needs.packages import Holdings, hold, installed_in, listed_in
from harness.tools.explain.search import READERS, search, symptoms_in


def holdings_in(files: Sequence[Path], python: str | None) -> Holdings | None:
    if files and python:
        raise UsageError("Give -r or --python, and not both.")
    if python:
        return installed_in(parsed("--python", parse_python, python))
    return listed_in(files) if files else None


def explain_log(
    log: IO[bytes],
    name: str,
    release: Version | None,
    have: Holdings | None,
    catalogue: Path | None,
) -> Explanation:
    symptoms = symptoms_in(catalogue)
    scan = search(decoded(log, name), symptoms, READERS)
    release = release or (have and have.release) or release_in(scan)
    answer = answer_for(scan, release)
    if not have:
        return answer
    held = hold(have, release, list(load_catalogue(catalogue).values()))
    if held.fatal or scan.is_empty:
        return answer.model_copy(update={"findings": [*answer.findings, held]})
    return answer.model_copy(update={"checked": held.text})
