"""Time `tf-harness sweep` between two installed releases, and say how much of the API it compares.

Run it from the repository's root, on Linux: python benchmarks/sweep.py [A B]

Memory is how far the machine's available memory falls, so run nothing beside it. The baseline is
a Python for each callable, which pays at least an import of TensorFlow on each side.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import HARNESS, timed


def available() -> int:
    return int(re.search(r"MemAvailable: +(\d+)", Path("/proc/meminfo").read_text())[1]) * 1024


def swept(*words: str) -> tuple[dict, float, int]:
    with tempfile.TemporaryDirectory() as folder:
        answer = Path(folder, "answer.json")
        start, before = time.perf_counter(), available()
        least, quiet = before, dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
        with subprocess.Popen([*HARNESS, "sweep", *words, "--json", answer], **quiet) as process:
            while process.poll() is None:
                least = min(least, available())
                time.sleep(0.2)
        found = json.loads(answer.read_text())
    if found["incomplete"]:
        sys.exit("\n".join(found["incomplete"]))
    return found, time.perf_counter() - start, before - least


def main(before: str = "2.19.1", after: str = "2.22.1") -> None:
    with tempfile.TemporaryDirectory() as folder:
        (script := Path(folder, "imports.py")).write_text("import tensorflow\n")
        run = [*HARNESS, "run", script, "--tf", f"{before},{after}"]
        store = {"TF_HARNESS_STORE": f"{folder}/results.db"}
        one_import = min(timed(run, store) for _ in range(2))  # The first installs them.
    answer, seconds, memory = swept(before, after, "--fresh")
    for each in answer["areas"]:
        share = each["compared"] / each["public"]
        print(f"{each['area']:20}{each['compared']:6}{each['public']:6}{share:6.0%}")
    public = sum(each["public"] for each in answer["areas"])
    print(f"{answer['compared']} of {public} callables, in {answer['calls']} calls")
    print(f"whole          {seconds:6.0f} s, {memory / 2**30:.1f} GB")
    print(f"again          {swept(before, after)[1]:6.1f} s")
    print(f"one callable   {swept(before, after, '--only', 'hard_sigmoid', '--fresh')[1]:6.1f} s")
    print(f"a script each  {one_import * answer['compared']:6.0f} s, at {one_import:.1f} s for one")


if __name__ == "__main__":
    main(*sys.argv[1:])
