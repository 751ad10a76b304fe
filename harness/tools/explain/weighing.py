"""Hold what surrounds a message against the context that its symptom requires or excludes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from harness.engine.config.scenario import SYSTEMS, Context, Symptom
from harness.tools.explain.occurrence import Occurrence
from harness.tools.explain.patterns import finder_for

_PATH = re.compile(r": *((?:\\\\\?\\)?(?:[A-Za-z]:)?[^:]*?) *(?::| to:|$)")
_ABSOLUTE = re.compile(r"[A-Za-z]:|[/\\]")


@dataclass(frozen=True)
class Weight:
    is_another: bool = False
    """The log shows that the message has another cause."""
    settle: str | None = None
    """What would make it certain. None if it is."""


def weigh(symptom: Symptom, seen: Occurrence) -> Weight:
    """By all but the release, which only the whole log or the user can give."""
    if symptom.excludes and any(holds for holds, _ in _conditions(symptom.excludes, seen)):
        return Weight(is_another=True)
    if not (required := symptom.requires):
        return Weight()
    conditions = list(_conditions(required, seen))
    if any(holds is False for holds, _ in conditions):
        return Weight(is_another=True)
    unknown = [phrase for holds, phrase in conditions if holds is None]
    if unknown or required.model_fields_set == {"check"}:
        return Weight(settle=required.check or f"It is this if {' and '.join(unknown)}.")
    return Weight()


def suits(symptom: Symptom, release: Version) -> bool:
    excluded, required = (each and each.release for each in (symptom.excludes, symptom.requires))
    if excluded and _is_in(release, excluded):
        return False
    return not required or _is_in(release, required)


def _is_in(release: Version, releases: str) -> bool:
    return SpecifierSet(releases).contains(release.base_version)


def _conditions(context: Context, seen: Occurrence) -> Iterator[tuple[bool | None, str]]:
    """Whether each holds, or None where the log does not tell, and what it says."""
    if context.frames:
        holds = finder_for(context.frames).is_in(seen.traceback) or (False if seen.frames else None)
        yield holds, f"the whole traceback has a frame that matches {context.frames}"
    if context.text:
        holds = finder_for(context.text).is_in(seen.around) or None
        yield holds, f"the lines around it match {context.text}"
    if context.platform:
        system = seen.system
        names = " or ".join(SYSTEMS[each] for each in context.platform)
        yield system in context.platform if system else None, f"it ran on {names}"
    if least := context.path_length:
        yield _is_long(seen, least), f"the absolute path has {least} characters or more"


def _is_long(seen: Occurrence, least: int) -> bool | None:
    """The path is what follows the message's first colon. A relative one may be longer in full."""
    if not (found := _PATH.search(seen.after.replace("\n", ""))):
        return None
    if len(found[1]) >= least:
        return True
    return None if found[1] and not _ABSOLUTE.match(found[1]) else False
