"""Explain a log: search it, and hold the user's packages against their release."""

from collections.abc import Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING

from packaging.version import Version

from harness.engine.config.catalogue import load_catalogue
from harness.engine.config.releases import parse_python
from harness.errors import UsageError, parsed
from harness.tools.explain.answer import Explanation, answer_for, release_in
from harness.tools.explain.log_text import decoded
from harness.tools.explain.search import READERS, search, symptoms_in

if TYPE_CHECKING:  # It loads the readers of every kind of requirements, which a log does not need.
    from harness.tools.explain.needs.packages import Holdings


def holdings_in(files: Sequence[Path], python: str | None) -> "Holdings | None":
    if not (files or python):
        return None
    if files and python:
        raise UsageError("Give -r or --python, and not both.")
    from harness.tools.explain.needs.packages import installed_in, listed_in

    if python:
        return installed_in(parsed("--python", parse_python, python))
    return listed_in(files)


def explain_log(
    log: IO[bytes],
    name: str,
    release: Version | None,
    have: "Holdings | None",
    catalogue: Path | None,
) -> Explanation:
    symptoms = symptoms_in(catalogue)
    scan = search(decoded(log, name), symptoms, READERS)
    release = release or (have and have.release) or release_in(scan)
    answer = answer_for(scan, release)
    if not have:
        return answer
    from harness.tools.explain.needs.packages import hold

    held = hold(have, release, list(load_catalogue(catalogue).values()))
    if held.fatal or scan.is_empty:
        return answer.model_copy(update={"findings": [*answer.findings, held]})
    return answer.model_copy(update={"checked": held.text})
