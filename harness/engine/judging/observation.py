"""What was seen of one attempt at a case, before any judgement."""

from dataclasses import dataclass, field
from pathlib import Path

from harness.engine.config.platforms import Device
from harness.engine.judging.masking import Mask
from harness.engine.judging.notes import SuiteNotes
from harness.engine.judging.output import Output
from harness.engine.results.measured import Usage
from harness.engine.results.record import Record
from harness.engine.results.recorded import Recorded
from harness.outcomes import Cause

_KILLED_UNDER_A_SHELL = 128 + 9


class Ending(Record):
    """The supervisor's account, merged with the record that the case's own process kept."""

    seconds: float = 0.0
    exit_code: int | None = None
    signal: str | None = None
    timed_out: bool = False
    starved: bool = False
    """It timed out without having had its time on a processor."""
    killed_itself: bool = False
    disk_full: bool = False
    started: bool = False
    importing: bool = False
    completed: bool = False
    replaced: bool = False
    """It made way for another program, which keeps no record."""
    exception: str | None = None
    exception_text: str | None = None
    location: str | None = None
    raised_in: str | None = None
    cell: str | None = None
    """The cell of a notebook that was running."""
    failed_download: str | None = None
    """The program with which a notebook tried one."""
    bad_line: str | None = None
    """The first of a notebook's shell lines that ended badly, and how."""
    child: str | None = None
    """What a notebook started, if the signal or the exit code is that one's."""
    restarted: bool = False
    """A notebook ended its own kernel, and its later cells ran in a new one."""
    cannot_restart: bool = False
    trouble: str | None = None
    """What went wrong with a service beside the case."""
    gpu: dict[str, str | None] | None = None
    gpu_problem: str | None = None
    metrics: str = ""
    usage: Usage | None = None
    deaths: tuple[str, ...] = ()
    """How children died, in the words of `guest/journal.py`."""
    unittests: int | None = None
    """How many tests ran, if unittest was asked to run any."""

    @property
    def cause(self) -> Cause | None:
        """Why it failed. None means that it ran to its end and exited with 0."""
        if self.exception:
            return Cause.EXCEPTION
        if self.timed_out:
            return Cause.TIMEOUT
        if self.signal:
            return Cause.SIGNAL
        return None if (self.completed or self.replaced) and self.exit_code == 0 else Cause.EXIT


@dataclass(frozen=True)
class Observation:
    ending: Ending = field(default_factory=Ending)
    output: Output = field(default_factory=Output)
    printed: bytes | None = None
    """Its standard output alone, if that was asked for. It is cut just past the limit."""
    recorded: Recorded | None = None
    """Its numbers, if they were asked for and it ran to its end."""
    forked: bool = False
    device: Device = Device.CPU
    artifacts: Path | None = None
    fault: str | None = None
    """Set when the harness lost sight of the case."""
    suite: SuiteNotes = field(default_factory=SuiteNotes)
    mask: Mask = field(default_factory=Mask)
    """For the texts of `ending`. Those of `output` and `suite` have been through it."""


@dataclass(frozen=True)
class Disturbance:
    """The machine, and not the case, may have decided how the case ended."""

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
