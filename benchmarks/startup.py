"""How long commands take to start, beside a bare Python and an earlier release.

The argument is that release's commit, by default the one of 0.2.0. It is installed with its own
dependencies.
"""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import HARNESS, timed

ROOT = Path(__file__).parents[1]
ROUNDS = 15
COMMANDS = (
    "--help",
    "list",
    "run --help",
    "run unknown-rank --tf 2.15.1 --backend local --dry-run",
)


def install(commit: str, folder: Path) -> Path:
    source, environment = folder / "source", folder / "venv"
    subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, source], check=True)
    subprocess.run(["git", "checkout", "--quiet", commit], cwd=source, check=True)
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", f"--python={sys.executable}", environment], check=True)
    subprocess.run([*uv, "pip", "install", f"--python={environment}", source], check=True)
    return environment / "bin" / "python"


def main(folder: Path, commit: str) -> None:
    earlier = [install(commit, folder), "-I", "-m", "harness"]

    def medians(*commands: list) -> list[float]:
        """They take turns. The first round writes their bytecode, and is not counted."""
        own = {"TF_HARNESS_STORE": str(folder / "results.db")}
        rounds = [[timed(each, own, folder) for each in commands] for _ in range(ROUNDS + 1)]
        return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]

    print(f"A bare Python: {medians([sys.executable, '-c', ''])[0]:.3f} s")
    for line in COMMANDS:
        today, before = medians([*HARNESS, *line.split()], [*earlier, *line.split()])
        print(f"{line}: {today:.3f} s; {commit}: {before:.3f} s", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name), sys.argv[1] if sys.argv[1:] else "0d44f30")
