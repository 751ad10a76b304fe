"""Tell when the machine, and not the case, may have decided how the case ended."""

from dataclasses import dataclass

from harness.engine.judging.observation import Ending

_KILLED_UNDER_A_SHELL = 128 + 9


@dataclass(frozen=True)
class Disturbance:
    what: str
    reruns: int = 1
    advice: str | None = None
    """Without any, the case may have done it on purpose, and its verdict stands if it recurs."""


KILLED = Disturbance(
    "it was killed by a SIGKILL that the harness did not send",
    reruns=2,
    advice="the machine may be out of memory; try fewer --jobs",
)
STARVED = Disturbance(
    "it ran out of time while the machine starved it of CPU",
    advice="free the machine, or raise --timeout",
)
_CHILD_KILLED = Disturbance("a process that it started was killed by SIGKILL")


def disturbance(ending: Ending) -> Disturbance | None:
    has_lost_a_child = "SIGKILL" in ending.deaths
    if ending.signal == "SIGKILL" and (has_lost_a_child or not ending.killed_itself):
        return KILLED
    if ending.starved and ending.started and not (ending.importing or ending.exception):
        return STARVED
    if has_lost_a_child or ending.exit_code == _KILLED_UNDER_A_SHELL:
        return _CHILD_KILLED
    return None
