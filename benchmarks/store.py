"""`history` and `diff` on a store of a million results, beside one of two thousand.

All results belong to the one scenario that is asked about: 40 cases on 25 releases, in each run.
"""

import contextlib
import sqlite3
import tempfile
from pathlib import Path

from timing import medians

from harness.engine.results.records import EnvironmentRecord, Report, Result, Run
from harness.engine.results.store import open_store

CELLS = [(case, minor) for case in range(40) for minor in range(25)]


def fill(path: Path, runs: int) -> None:
    results = [
        Result.model_validate(
            {
                "scenario": "scenario",
                "case": f"case-{case}",
                "role": "reproduction",
                "environment": f"2.{minor}.0-linux-x86_64",
                "tensorflow": f"2.{minor}.0",
                "platform": "linux-x86_64",
                "device": "cpu",
                "outcome": "fail" if (case + minor) % 10 < 3 else "pass",
                "message": "ValueError: " + "a message of the usual length " * 3,
            }
        )
        for case, minor in CELLS
    ]
    environments = {result.environment: EnvironmentRecord() for result in results}
    with open_store(path) as store, store.transaction():
        for number in range(runs):
            day = f"{2000 + number}-01-01"
            run = Run(id=f"run-{number:04}", started=day, finished=day, harness="0")
            own = tuple(results) if number == 0 else ()
            store.put_report(Report(run=run, environments=environments, results=own))
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        database.execute(
            "INSERT INTO results SELECT NULL, runs.number, position, cell, runs.started, outcome,"
            " key, results.record FROM runs CROSS JOIN results WHERE runs.number > 1 AND run = 1"
        )


def main() -> None:
    commands = {"history": ["history", "scenario"], "diff": ["diff", "run-0000", "last"]}
    with tempfile.TemporaryDirectory() as folder:
        trials = {}
        for runs in (2, 1000):
            fill(store := Path(folder, f"{runs}.db"), runs)
            for name, arguments in commands.items():
                label = f"{name}, {runs * len(CELLS):,} results"
                trials[label] = (arguments, {"TF_HARNESS_STORE": str(store)})
        for label, seconds in sorted(medians(trials).items()):
            print(f"{label:<30}{seconds:.2f} s")


if __name__ == "__main__":
    main()
