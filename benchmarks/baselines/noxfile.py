"""The matrix as plain nox: a session for each release, and a process for each case."""

import json
import os
import tempfile
from pathlib import Path

import nox

PLAN = json.loads(Path(os.environ["PLAN"]).read_text())


def add(release: str, plan: dict) -> None:
    @nox.session(
        name=f"tf-{release}", python=plan["python"], venv_backend="uv", allow_parallel=True
    )
    def run(session: nox.Session) -> None:
        session.install("--compile-bytecode", "--no-deps", "-r", plan["requirements"])
        for case in plan["cases"]:
            with tempfile.TemporaryDirectory() as home, session.chdir(home):
                session.run("python", *case, env={"HOME": home}, success_codes=range(-64, 256))


for each in PLAN.items():
    add(*each)
