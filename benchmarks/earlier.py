"""An earlier commit's default matrix, warm: that commit's harness beside today's.

Both run the matrix and the scenarios of that commit, so the cells are the same, and their outcomes
must be too. The argument is the commit, by default that of version 0.1. `--warm` says that
the matrix has already run here.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import HARNESS, timed

ROOT = Path(__file__).parents[1]


def outcomes(file: Path) -> dict[tuple[str, ...], str]:
    where = ("scenario", "case", "environment", "device")
    results = json.loads(file.read_bytes())["results"]
    return {tuple(each[key] for key in where): each["outcome"] for each in results}


def main(folder: Path, commit: str) -> None:
    earlier = folder / "earlier"
    subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, earlier], check=True)
    subprocess.run(["git", "checkout", "--quiet", commit], cwd=earlier, check=True)
    # With --scenarios, a harness would add every scenario to the matrix that it knows as its own.
    matrix = shutil.copy(earlier / "matrix.yaml", folder)
    shutil.copytree(earlier / "locks", folder / "locks")
    cells = ["--matrix", matrix, "--scenarios", earlier / "scenarios"]

    def run(name: str, code: Path) -> float:
        command = [*HARNESS, "run", *cells, "--json", folder / f"{name}.json"]
        return timed(command, {"TF_HARNESS_STORE": str(folder / f"{name}.db")}, cwd=code)

    if "--warm" not in sys.argv:  # The two share a cache.
        run("today", ROOT)
    before, today = run("earlier", earlier), run("today", ROOT)
    print(f"{commit}: {before:.0f} s; today: {today:.0f} s, {before / today:.2f} times as fast")
    theirs, ours = outcomes(folder / "earlier.json"), outcomes(folder / "today.json")
    differing = [cell for cell in theirs | ours if theirs.get(cell) != ours.get(cell)]
    print(f"{len(differing)} of {len(theirs)} cells differ", *differing[:20], sep="\n")
    sys.exit(bool(differing))


if __name__ == "__main__":
    commits = [each for each in sys.argv[1:] if each != "--warm"]
    with tempfile.TemporaryDirectory() as name:
        main(Path(name), commits[0] if commits else "3c8da6b")
