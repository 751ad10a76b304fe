"""A user's files, the command's answer and the store survive what users do to them."""

import contextlib
import json
import os
import resource
import sqlite3
import subprocess

import pytest

from harness import places
from harness.tools.build import pipeline
from harness.tools.triage.bug_report import reports_in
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
    ".env": "TOKEN=1",
    "notes.md": "## tf-harness run\n\nMy notes on it.",
    "table.md": "A bug\n\n| Environment | Result |",
    "page.html": "<!DOCTYPE html><title>tf-harness, a talk</title>",
    "pom.xml": "<project/>",
    "theirs.json": '{"format": 1, "layers": []}',
    "their.schema.json": '{"$schema": "x"}',
    "prod.txt": "six",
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
        "explain train.log --markdown .env",
        "run train.py --markdown notes.md",
        "prepare train.py --markdown table.md",
        "run train.py --html page.html",
        "run train.py --junit pom.xml",
        "run train.py --json theirs.json",
        "run train.py --write-baseline theirs.json",
        "schema matrix --out their.schema.json",
        "catalogue --out notes.md",
        "upgrade -r needs.md --write prod.txt",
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
        "run train.py --tf 2.30.0 --write-baseline a.txt --artifacts out",
        "api tf.Session --json a.txt --markdown b.txt",
        "list scenarios --json a.txt",
    ],
)
def test_our_own_output_is_replaced_whatever_its_name(world, line):
    assert [world.harness(line, json_too=False).code for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("command", ["import", "report", "diff last"])
def test_a_glob_after_the_flag_does_not_cost_the_first_shard(world, command):
    for number in (1, 2):
        line = f"run train.py --tf 2.30.0,2.31.0 --shard {number}/2 --json shard-{number}.json"
        world.harness(line, json_too=False)
    first = (world.folder / "shard-1.json").read_text()
    done = world.harness(f"{command} --json shard-1.json shard-2.json", json_too=False)
    assert done.code == 2 and "may be meant as an input" in done.err
    assert (world.folder / "shard-1.json").read_text() == first
    again = "import --json all.json shard-1.json shard-2.json"
    assert [world.harness(again, json_too=False).code for _ in range(2)] == [0, 0]


def test_the_summary_of_a_ci_job_is_appended_to_and_an_empty_file_is_filled(world, monkeypatch):
    summary, empty = world.write("summary", "An earlier command's words"), world.write("e", "")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    for _ in range(2):
        assert world.harness("run train.py --tf 2.30.0 --markdown summary --html e").code == 0
    assert summary.read_text().startswith("An earlier command's words\n\n")
    assert summary.read_text().count("## tf-harness run") == 2 and "<h1>" in empty.read_text()


@pytest.mark.parametrize("name", ["stdout", "stderr"])
def test_a_stream_that_the_shell_appends_to_a_file_keeps_that_file(tmp_path, name):
    (log := tmp_path / "log").write_text("earlier\n")
    with log.open("ab") as stream:
        command = [*COMMAND, "report", RESULTS, "--markdown", f"/dev/{name}"]
        subprocess.run(command, env=environment(), check=True, **{name: stream})
    assert log.read_text().startswith("earlier\n") and "## tf-harness run" in log.read_text()


def test_a_folder_of_artifacts_that_holds_a_users_file_is_not_replaced(world):
    line = "run train.py --tf 2.30.0 --artifacts out"
    world.harness(line)
    (folder,) = world.folder.glob("out/*/train/script")
    (folder / "best.h5").write_text("mine")
    done = world.harness(line)
    assert (done.code, len(world.site.started)) == (2, 1) and "best.h5" in done.err
    assert (folder / "best.h5").read_text() == "mine"


def test_a_new_scenario_leaves_a_schema_that_is_not_ours(world):
    theirs = world.write("scenarios/scenario.schema.json", "{}")
    assert (world.harness("new one", json_too=False).code, theirs.read_text()) == (0, "{}")


def test_a_wheel_that_we_did_not_build_is_not_replaced(world):
    theirs, built = world.write("dist/t.whl", "by hand"), world.write("results/t.whl", "ours")
    delivered = pipeline._deliver(built.parent, theirs.parent)
    assert (theirs.read_text(), delivered.read_text()) == ("by hand", "ours")


def test_triage_passes_over_only_what_has_our_mark(world):
    theirs = world.write("bugs/a.md", FILES["table.md"])
    world.harness("api tf.Session --markdown bugs/b.md")
    assert reports_in(theirs.parent) == [theirs]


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
