"""What holds a test in a suite, and which error kept pytest from collecting it."""

import re
from collections.abc import Iterator, Mapping

from harness.engine.results.records import Verdict
from harness.outcomes import Outcome

COLLECTION = "(collection)"
"""Stands for a test's id where pytest failed to collect its whole folder."""


def holders(test: str) -> Iterator[str]:
    """What holds a test, nearest first: its function, class, file, folders, command, and ""."""
    name = test.partition("[")[0]
    ends = [found.start() + (found[0] == ":") for found in re.finditer(r"::|[:/]", name)]
    yield from [name] if name != test else []
    yield from (name[:end] for end in reversed(ends))
    yield ""


def why_lost(test: str, rows: Mapping[str, Verdict], session: Verdict) -> str | None:
    """The error that kept pytest from collecting a test, if one did."""
    for name in (*holders(test), COLLECTION):
        if (holder := rows.get(name)) and not holder.outcome.has_ended_well:
            what = "was skipped" if holder.outcome is Outcome.SKIP else "could not be collected"
            return f"{name} {what}: {holder.message or holder.reason}"
    is_whole = session.suite.whole if session.suite else session.outcome.has_ended_well
    return None if is_whole else session.message or session.reason
