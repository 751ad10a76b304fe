"""Planning 10,000 and 100,000 cells."""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

from timing import HARNESS

from harness.engine.config.affected_releases import measured_releases


def plan(folder: Path, cells: int) -> None:
    """Scenarios of 40 cases, on the 25 locked releases."""
    case = {"role": "control", "summary": "s", "script": "a.py", "expect": {"outcome": "pass"}}
    spec = {"title": "t", "cause": "c", "cases": {f"case-{at}": case for at in range(40)}}
    for number in range(cells // 40 // len(measured_releases())):
        (scenario := folder / str(cells) / f"scenario-{number}").mkdir(parents=True)
        (scenario / "a.py").touch()
        (scenario / "scenario.yaml").write_text(json.dumps(spec))
    flags = ["--scenarios", folder / str(cells), "--profile", "all-releases", "--backend", "local"]
    start = time.perf_counter()
    process = subprocess.Popen(
        [*HARNESS, "run", *flags, "--dry-run"], stdout=subprocess.PIPE, text=True
    )
    said = process.stdout.read().splitlines()[-1]
    megabytes = os.wait4(process.pid, 0)[2].ru_maxrss / 1024
    print(f"{said} {time.perf_counter() - start:.1f} s, {megabytes:.0f} MB")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for cells in (10_000, 100_000):
            plan(Path(folder), cells)


if __name__ == "__main__":
    main()
