"""Print the workflow's jobs: each environment of the matrix, and of the profiles that are named.

An environment with GPU cells goes to the runner whose label is in GPU_RUNNER. Without one, its CPU
cells run on the usual runner, and one that has none is left out.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator

RUNNERS = {
    None: "ubuntu-latest",
    "linux-x86_64": "ubuntu-latest",
    "linux-aarch64": "ubuntu-24.04-arm",
    "windows-x86_64": "windows-latest",
    "macos-arm64": "macos-latest",
    "macos-x86_64": "macos-15-intel",
}


def jobs(flags: list[str]) -> Iterator[dict[str, str]]:
    ask = [sys.executable, "-m", "harness", "list", "environments", "--json", "-", *flags]
    rows = json.loads(subprocess.check_output(ask))["environments"]
    for name, platform in {row["environment"]: row["platform"] for row in rows}.items():
        devices = {row["device"] for row in rows if row["environment"] == name}
        job = {"environment": name, "flags": " ".join([*flags, "--environment", name])}
        if "gpu" in devices and (runner := os.environ.get("GPU_RUNNER")):
            yield job | {"runner": runner}
        elif "cpu" in devices:
            yield job | {"runner": RUNNERS[platform]}


if __name__ == "__main__":
    selections = [[], *(["--profile", profile] for profile in sys.argv[1:])]
    print(json.dumps([job for flags in selections for job in jobs(flags)]))
