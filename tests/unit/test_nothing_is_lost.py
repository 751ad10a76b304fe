"""A user's files, the command's answer and the store survive what users do to them."""

import contextlib
import json
import os
import resource
import sqlite3
import subprocess

import pytest

from harness import places
from tests.driver import COMMAND, ROOT, environment
from tests.samples import report, result

RESULTS = ROOT / "tests" / "formats" / "1" / "results.json"
FILES = {
    "train.py": "print('my only copy')",
    "empty.py": "",
    "train.log": "Epoch 1",
    "run": "#!/bin/sh",
    "config.json": '{"epochs": 3}',
    "needs.md": "six",
    "a.json": RESULTS.read_text(),
}


@pytest.mark.parametrize(
    "line",
    [
        "run --html train.py --tf 2.30.0",
        "run train.py --junit empty.py",
        "run train.py --markdown link.md",
        "run train.py --markdown run",
        "run train.py --json config.json",
        "run train.py -r needs.md --markdown ./needs.md",
        "run train.py --baseline a.json --json a.json",
        "run train.py --html new --junit new",
        "run train.py --write-baseline train.py",
        "explain --json train.log",
        "explain a.json --json a.json",
        "diff a.json last --json a.json",
        "import a.json --json a.json",
        "report a.json --write-baseline a.json",
        "history train.py --json train.py",
        "bisect train.py --json train.py",
        "check-build train.py --json train.py",
        "list --json train.py",
        "schema matrix --out train.py",
        "catalogue --out train.log",
    ],
)
def test_an_output_flag_overwrites_no_input_and_no_script(world, line):
    for name, text in FILES.items():
        world.write(name, text)
    (world.folder / "link.md").symlink_to("train.py")
    done = world.harness(line, json_too=False)
    assert (done.code, world.site.started) == (2, []), done
    assert done.err.startswith("--")
    assert {name: (world.folder / name).read_text() for name in FILES} == FILES


@pytest.mark.parametrize(
    "line",
    [
        "run train.py --tf 2.30.0 --json a.txt --junit b.txt --html c.txt --markdown d.txt",
        "diff 2.30.0 2.31.0 train.py --json a.txt --markdown b.txt",
        "prepare train.py --tf 2.30.0 --json a.txt --markdown b.txt",
        "schema matrix --out a.txt",
        "catalogue --out a.txt",
    ],
)
def test_our_own_output_is_replaced_whatever_its_name(world, line):
    assert [world.harness(line, json_too=False).code for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("flags", [["--json", "out.json"], ["--json", "-", "--html", "out.json"]])
def test_a_closed_pipe_costs_no_file_and_changes_no_exit_code(tmp_path, flags):
    reading, writing = os.pipe()
    os.close(reading)
    command = [*COMMAND, "import", "green.json", *flags]
    (tmp_path / "green.json").write_text(report(result()).model_dump_json())
    done = subprocess.run(command, cwd=tmp_path, env=environment(), stdout=writing, stderr=writing)
    os.close(writing)
    assert done.returncode == 0
    assert (tmp_path / "out.json").stat().st_size > 500


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE results SET record = substr(record, 1, 20)",
        "UPDATE runs SET record = '{}'",
        "UPDATE environments SET record = '['",
        "UPDATE logs SET attempts = x'00'",
        "DELETE FROM environments",
        "DELETE FROM results",
    ],
)
def test_a_damaged_record_gives_a_way_on_and_stops_no_new_run(world, damage):
    run = world.harness("run train.py --tf 2.30.0").json["run"]["id"]
    with contextlib.closing(sqlite3.connect(places.store())) as database, database:
        database.execute(damage)
    done = world.harness("report")
    assert done.code == 3 and f"damaged record of run {run}" in done.err and "import" in done.err
    assert world.harness("run train.py --tf 2.30.0 --reuse").only["outcome"] == "pass"
    assert world.harness("report").code == 0


def test_a_file_past_the_limit_is_refused_without_being_read(tmp_path):
    with (huge := tmp_path / "huge.json").open("wb") as file:
        file.truncate(1100 * 1024**2)
    done = subprocess.run(
        [*COMMAND, "import", huge],
        env=environment(),
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (800 * 1024**2,) * 2),
    )
    assert done.returncode == 2 and "larger than the limit" in done.stderr, done


def test_no_field_of_an_imported_result_sends_an_escape_code_to_the_terminal(world):
    evil = json.loads(RESULTS.read_text())
    loose = ("scenario", "case", "variant", "backend", "emulation", "symptom", "message", "reason")
    for each in evil["results"]:
        each |= {name: f"{each[name]}\x1b]0;title\x07\x1b[2J\x9b" for name in loose}
    world.write("evil.json", evil)
    scenario = evil["results"][0]["scenario"]
    printed = [
        world.harness("import evil.json"),
        world.harness("diff evil.json", str(RESULTS)),
        world.harness("history", scenario),
        world.harness("show", scenario, json_too=False),
        world.harness("list runs"),
    ]
    assert all(done.out and not set("\x1b\x07\x9b") & set(done.out) for done in printed), printed
