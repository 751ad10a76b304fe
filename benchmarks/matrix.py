"""Two scenarios on the six default releases: the harness beside nox, tox and the floor.

The baselines get our locks, compiled bytecode and, free of charge, their Pythons. A cold run starts
from empty caches of packages. The baselines take minutes, so each of their runs is timed once,
and `--alone` leaves them out.
"""

import concurrent.futures
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import HARNESS, medians, timed
from uv import find_uv_bin

from harness.engine.config.column import Column
from harness.engine.config.platforms import host_platform
from harness.engine.config.releases import parse_releases
from harness.engine.environments.cache import folder_of
from harness.engine.environments.index import Index
from harness.engine.environments.locks import Locks
from harness.engine.environments.pythons import host_python
from harness.engine.planning.cells import plan_cells
from harness.engine.planning.selection import named_targets

RELEASES = ["1.15.0", "2.1.0", "2.2.0", "2.15.1", "2.16.1", "2.22.0"]
SCENARIOS = ["unknown-rank", "end-of-sequence"]
JOBS = "2"
BASELINES = Path(__file__).parent / "baselines"
RUN = ["run", *SCENARIOS, "--tf", ",".join(RELEASES), "--jobs", JOBS]


def make_plan(folder: Path, names: list[str], releases: list[str]) -> dict[str, dict]:
    """For each release: a Python, the lock as a requirements file, and the cases that run."""
    targets = named_targets(names)
    plan = {}
    for release in releases:
        column = Column(parse_releases(release)[0], host_platform())
        lock = Locks((), Index(print), print).get(column)
        pins = [
            f"{each.name}=={each.version} --hash=sha256:{each.sha256}" for each in lock.packages
        ]
        (requirements := folder / f"{release}.txt").write_text("\n".join(pins))
        cells = plan_cells([(column, target) for target in targets])
        plan[release] = {
            "python": str(host_python(lock.python)),
            "requirements": str(requirements),
            "ours": str(folder / "harness" / "environments" / folder_of(lock).name),
            "cases": [
                [str(cell.target.files.folder / cell.target.invocation[1]), *cell.case.args]
                for cell in cells
                if not cell.declared_skip
            ],
        }
    return plan


def tox_file(plan: dict[str, dict], folder: Path) -> Path:
    lines = [f"env_list = {json.dumps([f'e{at}' for at in range(len(plan))])}"]
    for at, each in enumerate(plan.values()):
        settings = {
            "base_python": [each["python"]],
            "deps": [f"-r {each['requirements']}"],
            "pass_env": ["*"],
            "skip_install": True,
            "commands": [["-", "python", *case] for case in each["cases"]],
        }
        lines += [
            f"[env.e{at}]",
            *(f"{key} = {json.dumps(value)}" for key, value in settings.items()),
        ]
    (file := folder / "tox" / "tox.toml").parent.mkdir()
    file.write_text("\n".join(lines))
    return file


def install_tools(plan: dict[str, dict], folder: Path) -> tuple[Path, dict[str, str]]:
    """The folder of nox and tox, and the variables that they run with."""
    tools = folder / "tools" / "bin"
    subprocess.run([find_uv_bin(), "venv", "-q", "-p", sys.executable, tools.parent], check=True)
    install = ["pip", "install", "-q", "-p", tools.parent, "nox", "tox", "tox-uv", "uv"]
    subprocess.run([find_uv_bin(), *install], check=True)
    (folder / "plan.json").write_text(json.dumps(plan))
    return tools, {
        "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}",
        "PLAN": str(folder / "plan.json"),
        "UV_COMPILE_BYTECODE": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
    }


def baselines(plan: dict[str, dict], folder: Path) -> dict[str, float]:
    tools, common = install_tools(plan, folder)
    nox = [tools / "nox", "-f", BASELINES / "noxfile.py", "--envdir", folder / "nox", "-j", JOBS]
    tox = [tools / "tox", "-c", tox_file(plan, folder), "p", "-p", JOBS]
    seconds = {}
    for name, cold, warm in (("nox", nox, [*nox, "-R"]), ("tox", tox, tox)):
        variables = common | {"UV_CACHE_DIR": str(folder / f"{name}-cache")}
        for state, command in (("cold", cold), ("warm", warm)):
            seconds[f"{name}, {state}"] = timed(command, variables)
            print(f"{name}, {state}: {seconds[f'{name}, {state}']:.1f} s", flush=True)
    return seconds


def floor(plan: dict[str, dict], folder: Path, *flags: str) -> float:
    """The slowest releases start first, so that both jobs end together."""

    def run(each: dict) -> None:
        command = [f"{each['ours']}/bin/python", "-B", BASELINES / "floor.py"]
        timed([*command, json.dumps(each["cases"]), *flags], {}, cwd=folder)

    start = time.perf_counter()
    with concurrent.futures.ThreadPoolExecutor(int(JOBS)) as pool:
        list(pool.map(run, reversed(plan.values())))
    return time.perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        plan = make_plan(folder, SCENARIOS, RELEASES)
        print(f"{sum(len(each['cases']) for each in plan.values())} cells, {JOBS} jobs")
        own = {"TF_HARNESS_CACHE": str(folder / "harness"), "TF_HARNESS_STORE": str(folder / "db")}
        local = [*RUN, "--backend", "local"]
        seconds = {"cold": timed([*HARNESS, *local], own)}
        trials = {"local": (local, own), "docker": ([*RUN, "--backend", "docker"], own)}
        seconds |= medians(trials, rounds=2, warm_up=False)
        seconds["floor"] = floor(plan, folder)
        seconds["floor with exits"] = floor(plan, folder, "--exit")
        seconds |= medians(
            {
                "--reuse": ([*local, "--reuse"], own),
                "--reuse, docker": ([*RUN, "--backend", "docker", "--reuse"], own),
            }
        )
        for label, value in seconds.items():
            print(f"{label}: {value:.2f} s", flush=True)
        for other in ("floor", "floor with exits"):
            print(f"local / {other}: {seconds['local'] / seconds[other]:.2f}")
        print(f"docker / local: {seconds['docker'] / seconds['local']:.2f}")
        if "--alone" not in sys.argv:
            theirs = baselines(plan, folder)
            for state, ours in (("cold", seconds["cold"]), ("warm", seconds["local"])):
                faster = min(theirs[f"nox, {state}"], theirs[f"tox, {state}"])
                print(f"faster baseline / harness, {state}: {faster / ours:.2f}")


if __name__ == "__main__":
    main()
