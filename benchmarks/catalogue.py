"""The whole catalogue on three releases, warm: the harness beside nox.

Both run every case that a plain noxfile can. That leaves out those with packages, variables, a
service or inputs of their own, and the scenarios that are about a hang, a slowdown or a leak.
"""

import tempfile
from pathlib import Path

from matrix import BASELINES, JOBS, install_tools, make_plan
from timing import HARNESS, offline, timed

from harness.engine.config.catalogue import load_catalogue

RELEASES = ["1.15.0", "2.15.1", "2.22.0"]


def plain_cases() -> list[str]:
    return [
        f"{scenario.name}/{name}"
        for scenario in load_catalogue(None).values()
        if not any(symptom.timeout or symptom.ratio for symptom in scenario.symptoms.values())
        for name, case in scenario.cases.items()
        if not (case.requirements or case.env or case.needs or case.inputs)
    ]


def main(folder: Path) -> None:
    cases = plain_cases()
    plan = make_plan(folder, cases, RELEASES)
    print(f"{sum(len(each['cases']) for each in plan.values())} cells", flush=True)
    own = {"TF_HARNESS_STORE": str(folder / "db")}
    asked = [*cases, "--tf", ",".join(RELEASES), "--jobs", JOBS, "--backend", "local"]
    timed([*HARNESS, "prepare", *asked], own)
    ours = timed([*HARNESS, "run", *asked], own)
    print(f"tf-harness: {ours:.0f} s", flush=True)

    tools, variables = install_tools(plan, folder)
    variables["UV_CACHE_DIR"] = str(folder / "uv")
    # With fewer jobs than sessions, the last session would leave a core idle.
    nox = [tools / "nox", "-f", BASELINES / "noxfile.py", "--envdir", folder / "nox", "-j", "3"]
    timed([*nox, "--install-only"], variables)
    theirs = timed(offline([*nox, "-R"]), variables)
    print(f"nox: {theirs:.0f} s, {theirs / ours:.2f} times as long")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
