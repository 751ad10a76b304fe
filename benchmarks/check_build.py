"""Time `check-build --static` on a wheel, beside `unzip -p | grep`. For Linux.

Without wheels as arguments, it downloads two published ones.
"""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

WHEELS = [
    "tensorflow-2.16.1-cp311-cp311-manylinux_2_17_x86_64.manylinux2014_x86_64.whl",
    "tensorflow_cpu-2.22.0-cp311-cp311-win_amd64.whl",
]
ROUNDS = 3
ROOT = Path(__file__).resolve().parent.parent


def measure(command: list[str]) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of processor, and the largest process in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode > 1:  # grep's 1 is an answer.
        sys.exit(f"{' '.join(command)} exited with {process.returncode}")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def download(name: str) -> Path:
    """In another process, since a child's peak memory starts from its parent's."""
    code = "import sys; from tests.integration.published import wheel; print(wheel(sys.argv[1]))"
    said = subprocess.check_output([sys.executable, "-c", code, name], cwd=ROOT, text=True)
    return Path(said.strip())


def commands(wheel: str) -> dict[str, list[str]]:
    search = 'unzip -p "$@" | grep -ac RetryingGcsFileSystem'
    found = {
        "check-build --static": [sys.executable, "-m", "harness", "check-build", "--static", wheel],
        "unzip -p | grep": ["sh", "-c", search, "sh", wheel],
    }
    if "-win_" not in wheel:
        library = "*/libtensorflow_framework*"
        found["the same, one library"] = ["sh", "-c", search, "sh", wheel, library]
    return found


def main() -> None:
    for wheel in [Path(name).resolve() for name in sys.argv[1:]] or map(download, WHEELS):
        print(f"{wheel.name}, {wheel.stat().st_size / 1e6:.0f} MB, median of {ROUNDS}")
        for label, command in commands(str(wheel)).items():
            rounds = [measure(command) for _ in range(ROUNDS)]
            clock, processor, memory = map(statistics.median, zip(*rounds, strict=True))
            print(f"  {label:<24}{clock:6.1f} s {processor:6.1f} s of CPU {memory:5.0f} MB")


if __name__ == "__main__":
    main()
