"""A project's run with 5 GB of data, beside the same run with none, in both backends."""

import os
import tempfile
from pathlib import Path

from timing import medians

FILES = 5120
MEGABYTE = 1024 * 1024


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for name in ("project", "empty", "full"):
            (folder / name).mkdir()
        block = os.urandom(MEGABYTE)
        for number in range(FILES):
            (folder / "full" / f"{number}.bin").write_bytes(block)
        run = ["run", "--project", folder / "project", "--tf", "2.16.1"]
        command = ["--", "python", "-c", "import os; os.listdir(os.environ['TF_HARNESS_DATA'])"]
        store = {"TF_HARNESS_STORE": str(folder / "results.db")}
        trials = {
            f"{backend}, {data} data": (
                [*run, "--backend", backend, "--data", folder / data, *command],
                store,
            )
            for backend in ("docker", "local")
            for data in ("empty", "full")
        }
        for label, seconds in medians(trials, rounds=3).items():
            print(f"{label:<22}{seconds:.1f} s")


if __name__ == "__main__":
    main()
