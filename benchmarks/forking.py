"""Forked against fresh: every shipped cell that can be forked, on the releases that are named.

Both sides are compared as they were first seen, before any surprise is tried again. By default the
releases are the 25 minors, which takes hours; `--every 2` takes every second case. It exits 1 if
two differ.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from timing import HARNESS, timed

from harness.engine.config.catalogue import load_catalogue
from harness.engine.planning.jobs import can_be_forked

COMPARED = ("outcome", "cause", "symptom", "level", "exception", "exit_code", "signal")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("releases", nargs="*")
    parser.add_argument("--every", type=int, default=1)
    asked = parser.parse_args()
    cases = [
        f"{scenario.name}/{name}"
        for scenario in load_catalogue(None).values()
        for name, case in scenario.cases.items()
        if not (case.env or case.needs or case.fresh or case.inputs)
        and can_be_forked(scenario.folder / case.script_for(name))
    ][:: asked.every]
    where = ["--tf", ",".join(asked.releases)] if asked.releases else ["--profile", "all-releases"]
    sides = []
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "results.json")
        for flags in ([], ["--fresh"]):
            command = [*HARNESS, "run", *cases, *where, *flags, "--json", file]
            seconds = timed(command, {"TF_HARNESS_STORE": f"{folder}/results.db"})
            print(f"{'fresh' if flags else 'forked'}: {seconds:.0f} s", flush=True)
            ran = [each for each in json.loads(file.read_bytes())["results"] if each["logs"]]
            sides.append(
                {
                    f"{each['scenario']}/{each['case']} on {each['environment']}": [
                        each["logs"][0][key] for key in COMPARED
                    ]
                    for each in ran
                }
            )
    forked, fresh = sides
    differing = [cell for cell in forked if forked[cell] != fresh[cell]]
    for cell in differing:
        print(f"{cell}: forked {forked[cell]}, fresh {fresh[cell]}")
    print(f"{len(differing)} of {len(forked)} cells differ")
    sys.exit(bool(differing))


if __name__ == "__main__":
    main()
