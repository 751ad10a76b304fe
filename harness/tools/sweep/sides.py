"""Run the guest's sweep in two columns, as cells, so that they are spread, contained and reused."""

import dataclasses
import json
import math
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from harness import logs
from harness.engine.config.catalogue import Scenario
from harness.engine.config.column import Column
from harness.engine.config.scenario import Case
from harness.engine.judging.judge import Health
from harness.engine.judging.observation import Observation
from harness.engine.planning.cells import plan_cells
from harness.engine.planning.jobs import GUEST_FOLDER, Job
from harness.engine.planning.targets import Attempts, Target
from harness.engine.results.records import Attempt, Result
from harness.guest.sweep.program import RECORDS, Call, Share
from harness.interrupts import check
from harness.lab.lab import Lab
from harness.outcomes import Outcome, Role
from harness.tools.sweep.records import Swept

Asked = Mapping[str, Sequence[tuple[Call, Sequence[str]]]]
"""By the name of a callable, its calls with the modes in which to run each."""

_PARTS = 4  # Each costs an import of TensorFlow. They are fixed, so that any run can be resumed.
_CALLABLES_IN_A_PART = 400
_TIMEOUT = 3600.0
_VARIABLES = {
    # The tensors are tiny, so more threads would only wait for each other.
    **dict.fromkeys(("TF_NUM_INTRAOP_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"),
    "NVIDIA_TF32_OVERRIDE": "0",  # Or every product of matrices would differ on a recent GPU.
    "TF_CPP_MIN_LOG_LEVEL": "2",
}
_MESSAGE = re.compile(r'(?:(?<="text": ")|(?<="reason": ")|(?<="fault": "))(?:[^"\\]|\\.)+')
"""Only an error's text can hold a secret, and masking the rest could spoil the records."""
_SWEPT = TypeAdapter(Swept)


class SweepTarget(Target):
    """Its log is the guest's records, a line for each callable."""

    reads_artifacts = True

    @classmethod
    def of(cls, name: str, folder: Path, asked: str = "") -> "SweepTarget":
        case = Case.model_construct(
            role=Role.CONTROL, summary=name, args=(asked,), env=_VARIABLES, timeout=_TIMEOUT
        )
        return cls(Scenario("sweep", folder, "Sweep the public API", {}, {name: case}), name)

    def start(self, copy: Path) -> Job:
        words = ("-m", "sweep", *self.case.args)
        return Job(copy, "run_command.py", args=words, script_is_ours=True)

    def judge(self, observation: Observation, health: Health) -> Attempts:
        whole = self._attempt(observation, health, any_warning=False)
        records = observation.artifacts and observation.artifacts / RECORDS
        if whole.outcome.has_ended_well and not health.broken and records and records.is_file():
            text = records.read_text("ascii", "replace")
            log = _MESSAGE.sub(lambda found: observation.mask(found[0]), text)
            return {None: Attempt(outcome=Outcome.PASS, seconds=whole.seconds, log=log)}
        last_words = whole.log.strip().rpartition("\n")[2]
        reason = health.broken or whole.reason or f"{whole.message}: {last_words}"
        return {None: Attempt(outcome=Outcome.ERROR, reason=logs.one_line(reason), log=whole.log)}


@dataclass(eq=False)
class Side:
    column: Column
    label: str
    names: frozenset[str] = frozenset()
    """All that it has, also outside the share that was swept."""
    swept: list[Swept] = field(default_factory=list)


class Sweeper:
    def __init__(self, lab: Lab, sides: Sequence[Side]) -> None:
        self._lab, self._sides = lab, sides
        options = lab.session.options
        # A shard is one of the callables here, and not of the columns.
        self._options = dataclasses.replace(options, reuse=not options.fresh, shard=None)
        self._rounds = 0
        self.gaps: list[str] = []

    def explore(self, share: Share, *, xla: bool) -> None:
        """Each side finds its own calls, so its records serve against any other."""
        count = _PARTS if share.only == Share().only else min(2, len(share.only))
        parts = [share._replace(part=(number + 1, count)) for number in range(count)]
        asks = [{"share": part, "xla": xla} for part in parts]
        for side, found in zip(self._sides, self._run([asks, asks]), strict=True):
            side.names = frozenset(name for part in found for name in part[0].names)
            side.swept = [each for part in found for each in part[1:]]

    def replay(
        self, asked: Sequence[Asked], suspects: Sequence[str] = ()
    ) -> list[dict[str, Swept]]:
        """Run those calls on each side. With `suspects`, each is examined, in fresh processes."""
        self._rounds += 1  # A repeat must not be answered by the run that it repeats.
        asks = []
        for calls in asked:
            callables = [{"name": name, "calls": each} for name, each in calls.items()]
            count = min(_PARTS, math.ceil(len(callables) / _CALLABLES_IN_A_PART))
            common = {"suspects": suspects, "round": self._rounds}
            asks.append([{"callables": callables[at::count], **common} for at in range(count)])
        return [{it.names[0]: it for part in side for it in part} for side in self._run(asks)]

    def _run(self, asks: Sequence[Sequence[object]]) -> list[list[list[Swept]]]:
        """By side, the records of each ask that was answered."""
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary).resolve() / f"round-{self._rounds}"
            ignored = shutil.ignore_patterns("__pycache__")
            shutil.copytree(GUEST_FOLDER / "sweep", folder / "sweep", ignore=ignored)
            files: dict[str, str] = {}
            wanted: list[tuple[Column, Target]] = []
            for at, side in enumerate(self._sides):
                for number, text in enumerate(map(json.dumps, asks[at])):
                    file = files.setdefault(text, f"asked-{len(files)}.json")
                    (folder / file).write_text(text, "ascii")
                    wanted.append((side.column, SweepTarget.of(f"{at}-{number}", folder, file)))
            if not wanted:
                return [[] for _ in self._sides]
            (run,) = self._lab.run([plan_cells(wanted)], self._options)
        check()
        found: list[list[list[Swept]]] = [[] for _ in self._sides]
        for result in run.report.results:
            at = int(result.case.partition("-")[0])
            if records := self._records(result, self._sides[at]):
                found[at].append(records)
        return found

    def _records(self, result: Result, side: Side) -> list[Swept]:
        if result.outcome is not Outcome.PASS:
            self.gaps.append(f"{side.label} was not swept whole: {result.reason}.")
            return []
        try:
            records = list(map(_SWEPT.validate_json, result.logs[-1].log.splitlines()))
        except ValidationError:
            self.gaps.append(f"Some records of {side.label} are damaged. Add --fresh.")
            return []
        for each in (each for each in records if each.fault):
            self.gaps.append(f"{each.names[0]} could not be swept on {side.label}: {each.fault}.")
        return records
