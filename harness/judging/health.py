"""Read an environment's health check."""

import re
from dataclasses import dataclass

from harness import logs
from harness.config.platforms import Device
from harness.judging.masking import Mask
from harness.outcomes import Outcome
from harness.results.records import Verdict

_STEPS = {
    "import": "TensorFlow cannot be imported",
    "operation": "TensorFlow cannot run an operation",
    "keras": "tf.keras cannot be loaded",
    "cuda": "CUDA cannot be used",
    "training": "a model cannot be trained",
}


@dataclass(frozen=True)
class Health:
    broken: str | None = None
    fault: str | None = None
    """Why nothing can be concluded in this environment."""
    usual_warnings: frozenset[str] = frozenset()
    """The gist of each line that an import and a first operation print."""

    def masked(self, mask: Mask) -> "Health":
        broken, fault = (text and mask(text) for text in (self.broken, self.fault))
        return Health(broken, fault, self.usual_warnings)


def read_health(verdict: Verdict, log: str, device: Device) -> Health:
    if verdict.outcome is Outcome.ERROR:
        return Health(fault=verdict.reason)
    printed_by_all = log.partition("\nhealth: operation\n")[0].splitlines()
    usual = frozenset(line.gist for line in map(logs.parse_line, printed_by_all) if line)
    if verdict.outcome is not Outcome.FAIL:
        return Health(usual_warnings=usual)
    unpassed = (text for step, text in _STEPS.items() if f"\nhealth: {step}\n" not in log)
    what = next(unpassed, "Python cannot exit cleanly after using TensorFlow")
    if device is Device.GPU:
        return Health(fault=f"the GPU cannot be used, since {what}: {verdict.message}")
    if what == _STEPS["cuda"]:  # Cases would pass without it, and seem to vouch for it.
        return Health(fault=f"{what}: {verdict.message}")
    return Health(broken=f"{what}: {verdict.message}", usual_warnings=usual)


def commit_in(log: str) -> str | None:
    found = re.search(r"(?m)^built from \S*-g([0-9a-f]{7,40})\b", log)
    return found[1] if found else None
