"""A suite of 100,000 tests beside one of 10,000, through the harness and through plain pytest.

Each test prints a line, and one in a thousand fails. The harness also writes JSON and JUnit.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import HARNESS

WHERE = ["--tf", "2.16.1", "--backend", "local"]
TESTS_IN_A_FILE = 1000
SOURCE = f"""import pytest

@pytest.mark.parametrize("n", range({TESTS_IN_A_FILE}))
def test_it(n):
    print("step", n)
    assert n
"""
# A process's own use, which for the harness leaves out that of pytest.
MEASURED = """import atexit, resource, runpy, sys, time
peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
atexit.register(lambda: print(f"{time.process_time():.1f} s of CPU, {peak()} MB", file=sys.stderr))
runpy.run_module(sys.argv.pop(1), run_name="__main__")"""


def measure(python: str, arguments: list[str], folder: Path) -> str:
    store = {"TF_HARNESS_STORE": str(folder.with_suffix(".db"))}
    start = time.perf_counter()
    command = [python, "-B", "-c", MEASURED, *arguments]
    done = subprocess.run(command, cwd=folder, env=os.environ | store, capture_output=True)
    if done.returncode != 1:
        sys.exit(f"{arguments[0]} exited with {done.returncode}:\n{done.stderr.decode()[-4000:]}")
    return f"{time.perf_counter() - start:.1f} s; its own: {done.stderr.decode().splitlines()[-1]}"


def main() -> None:
    with tempfile.TemporaryDirectory() as parent:
        for size in (10_000, 100_000):
            (folder := Path(parent, str(size))).mkdir()
            (folder / "requirements.txt").write_text("pytest\n")
            for number in range(size // TESTS_IN_A_FILE):
                (folder / f"test_{number}.py").write_text(SOURCE)
            (folder / "matrix.yaml").write_text(
                "matrix: {tensorflow: 2.16.1}\nproject: {commands: {tests: pytest -q}}"
            )
            find = ["shell", f"{size}/tests", *WHERE, "--", "sh", "-c", "command -v python"]
            python = subprocess.check_output([*HARNESS, *find], cwd=folder, text=True).strip()
            run = ["harness", "run", *WHERE, "--json", "out.json", "--junit", "out.xml"]
            print(f"{size:>7,} tests, harness {measure(sys.executable, run, folder)}")
            print(f"{size:>7,} tests, pytest  {measure(python, ['pytest', '-q'], folder)}")


if __name__ == "__main__":
    main()
