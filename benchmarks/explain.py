"""Time `tf-harness explain` on large logs, beside reading each whole and searching it plainly.

Run it from the repository's root, on Linux: python benchmarks/explain.py [MEGABYTES]
Each log ends in the same real traceback, and the answer is checked.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LOGS = Path(__file__).resolve().parent.parent / "tests" / "logs"
SCENARIO = "keras3-symbolic-tensor"

BAR = (
    "\b" * 60 + "\r\x1b[1m 17/900\x1b[0m \x1b[32m\u2501\u2501\x1b[0m\x1b[37m"
    "\u2501\u2501\u2501\u2501\u2501\u2501\x1b[0m \x1b[1m9s\x1b[0m 11ms/step - loss: 0.4312"
)
NEAR_MISS = "UnimplementedError: File system scheme 'hdfs' not implemented (file: 'hdfs://a')\n"


def fillers() -> dict[str, tuple[str, str]]:
    """For each kind of log, the text that fills it and its encoding."""
    clean = "".join(file.read_text("utf-8") for file in sorted(LOGS.glob("clean/*.log")))
    stamped = "".join(f"2025-03-01T12:00:00.1234567Z {line}" for line in clean.splitlines(True))
    return {
        "TensorFlow's output": (clean, "utf-8"),
        "with CI timestamps": (stamped, "utf-8"),
        "in UTF-16": (clean.replace("\n", "\r\n"), "utf-16-le"),
        "progress bars on one line": (BAR, "utf-8"),
        "a near miss on every line": (NEAR_MISS, "utf-8"),
    }


def write_log(file: Path, filler: str, encoding: str, size: int) -> None:
    block = (filler * (100_000 // len(filler) + 1)).encode(encoding)
    with file.open("wb") as log:
        for _ in range(size // len(block) + 1):
            log.write(block)
        log.write(next((LOGS / SCENARIO).glob("*.log")).read_text("utf-8").encode(encoding))


def baseline(file: Path) -> None:
    """It undoes no wrapping and no prefix, so it does less than `explain`."""
    import regex

    from harness.config.catalogue import load_catalogue
    from harness.files import read_text
    from harness.logs import without_escapes

    text = without_escapes(read_text(file, limit=sys.maxsize))
    matches = [
        {"scenario": scenario.name}
        for scenario in load_catalogue(None).values()
        for symptom in scenario.symptoms.values()
        if symptom.pattern and regex.search(symptom.pattern, text)
    ]
    print(json.dumps({"matches": matches}))


def measure(*arguments: object) -> str:
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": str(LOGS.parent.parent)},
    )
    answer = json.loads(process.stdout.read())
    usage = os.wait4(process.pid, 0)[2]
    seconds = time.perf_counter() - started
    if [match["scenario"] for match in answer["matches"]] != [SCENARIO]:
        sys.exit(f"wrong answer: {answer}")
    cpu = usage.ru_utime + usage.ru_stime
    return f"{seconds:5.1f} s, {cpu:5.1f} s CPU, {usage.ru_maxrss * 1024 / 1e6:4.0f} MB"


def main(megabytes: int) -> None:
    print(f"{f'{megabytes} MB':<28}{'explain':<34}baseline")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "large.log")
        for name, (filler, encoding) in fillers().items():
            write_log(file, filler, encoding, megabytes * 1_000_000)
            ours = measure("-m", "harness", "explain", file, "--json", "-")
            print(f"{name:<28}{ours:<34}{measure(__file__, '--baseline', file)}", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--baseline"]:
        baseline(Path(sys.argv[2]))
    else:
        main(int(sys.argv[1]) if sys.argv[1:] else 100)
