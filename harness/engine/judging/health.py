"""Read an environment's health check."""

import re
from dataclasses import dataclass

from harness import logs
from harness.engine.config.platforms import Device
from harness.engine.judging.masking import Mask
from harness.engine.results.records import Verdict
from harness.outcomes import Outcome

_STEPS = {
    "import": "TensorFlow cannot be imported",
    "operation": "TensorFlow cannot run an operation",
    "keras": "tf.keras cannot be loaded",
    "cuda": "CUDA cannot be used",
    "training": "a model cannot be trained",
}
_NATIVE_TROUBLE = re.compile(r"(?m)^(ImportError|OSError): .*(lib(cu|nv)|DLL|\.dll)")
_WHY_NO_GPU = re.compile(r"failed call to cuInit.*|Could not load dynamic library 'libcu.*")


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
        said = _WHY_NO_GPU.search(log) if device is Device.GPU else None
        return Health(fault=f"{verdict.reason}: {said[0]}" if said else verdict.reason)
    printed_by_all = log.partition("\nhealth: operation\n")[0].splitlines()
    usual = frozenset(line.gist for line in map(logs.parse_line, printed_by_all) if line)
    if verdict.outcome is not Outcome.FAIL:
        return Health(usual_warnings=usual)
    unpassed = (text for step, text in _STEPS.items() if f"\nhealth: {step}\n" not in log)
    what = next(unpassed, "Python cannot exit cleanly after using TensorFlow")
    # An import that a package breaks fails on any device, and some scenarios are about just that.
    fails_anywhere = (
        what == _STEPS["import"] and verdict.exception and not _NATIVE_TROUBLE.search(log)
    )
    if device is Device.GPU and not fails_anywhere:
        return Health(fault=f"the GPU cannot be used, since {what}: {verdict.message}")
    if what == _STEPS["cuda"]:  # Cases would pass without it, and seem to vouch for it.
        return Health(fault=f"{what}: {verdict.message}")
    return Health(broken=f"{what}: {verdict.message}", usual_warnings=usual)


def commit_in(log: str) -> str | None:
    found = re.search(r"(?m)^built from \S*-g([0-9a-f]{7,40})\b", log)
    return found[1] if found else None
