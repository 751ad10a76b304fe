"""Time whole commands of the harness, taking turns so that drift in the machine hits all alike."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence

Trial = tuple[Sequence[object], Mapping[str, str]]


def medians(trials: Mapping[str, Trial], rounds: int = 5) -> dict[str, float]:
    """Each trial is arguments and variables. A first round warms the caches, and is not counted."""
    seconds: dict[str, list[float]] = {name: [] for name in trials}
    for _ in range(rounds + 1):
        for name, (arguments, variables) in trials.items():
            command = [sys.executable, "-m", "harness", *map(str, arguments)]
            start = time.perf_counter()
            done = subprocess.run(command, env=os.environ | dict(variables), capture_output=True)
            seconds[name].append(time.perf_counter() - start)
            if done.returncode:
                sys.exit(
                    f"{name} exited with {done.returncode}:\n{(done.stdout + done.stderr).decode()}"
                )
    return {name: statistics.median(times[1:]) for name, times in seconds.items()}
