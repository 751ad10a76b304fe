"""What users stored at format 1 opens whole. The samples are never edited."""

import json
import shutil

import pytest
from packaging.version import Version

from harness import places
from harness.engine.config.catalogue import load_catalogue
from harness.engine.config.matrix import load_matrix
from harness.engine.config.platforms import Device, Platform
from harness.engine.config.scenario import Conditions
from harness.engine.environments.lock import read_lock
from harness.engine.results.files import read_report
from tests.driver import ROOT, harness, harness_json

SAMPLES = ROOT / "tests" / "formats" / "1"
BASELINES = ROOT / "tests" / "formats" / "baseline-1"
STORED = json.loads((SAMPLES / "results.json").read_text("utf-8"))
LOCK = "locks/2.16.1-linux-x86_64.json"


def cut_to(found, known):
    """Without the fields that later releases have added."""
    if isinstance(known, dict):
        return {key: cut_to(found[key], value) for key, value in known.items()}
    if isinstance(known, list):
        return [cut_to(each, value) for each, value in zip(found, known, strict=True)]
    return found


def test_the_store_gives_back_its_run_and_takes_a_new_one(tmp_path):
    shutil.copyfile(SAMPLES / "results.db", places.store())
    assert cut_to(harness_json("report").json, STORED) == STORED
    assert "ValueError: the symptom" in harness("show", "sample/raises", "--device", "cpu").out

    (later := tmp_path / "later.json").write_text(
        json.dumps(STORED | {"run": STORED["run"] | {"id": "later", "started": "2030-01-01"}})
    )
    harness("import", later)
    compared = harness_json("diff", STORED["run"]["id"], "later").json
    assert compared["unchanged"] == 5


def test_the_result_file_opens_whole():
    assert cut_to(harness_json("report", SAMPLES / "results.json").json, STORED) == STORED


def test_the_lock_still_answers_its_entry_and_keeps_its_digest():
    recipe = next(load_matrix(SAMPLES / "matrix.yaml").matrix[0].columns())
    lock = read_lock(SAMPLES / LOCK, recipe)
    recorded = STORED["environments"]["2.16.1-linux-x86_64"]
    assert (f"sha256:{lock.digest}", lock.versions) == (recorded["lock"], recorded["packages"])


def test_the_matrix_keeps_its_meaning():
    matrix = load_matrix(SAMPLES / "matrix.yaml")
    assert [(column.cuda, column.device) for column in matrix.matrix[0].columns()] == [
        (None, "cpu"),
        ("tested", "gpu"),
    ]
    columns = list(matrix.entries("every-key")[0].columns())
    assert [str(column.release) for column in columns] == [
        "2.10",
        "2.13",
        "2.15.0rc1",
        "latest",
        "nightly",
    ]
    assert columns[0].name == (
        "2.10-linux-aarch64-py3.10-deps-2024-01-31-with-six-1.16.0-image-ubuntu-22-04-hcb287cf2"
    )
    assert matrix.entries("every-key")[0].scenarios == ("sample/raises",)
    project = matrix.project
    assert (project.path.name, project.data.name, project.env) == ("sample", "locks", {"SEED": "1"})
    assert [(each.run, each.inputs, each.timeout) for each in project.commands.values()] == [
        (("python", "sample.py", "saves"), None, None),
        (("python", "sample.py", "loads"), "make", 60),
    ]


@pytest.mark.parametrize(
    ("release", "platform", "device", "wine", "expected"),
    [
        ("2.9.0", "linux-x86_64", "cpu", False, ("skip", None)),
        ("2.10.0", "linux-x86_64", "cpu", False, ("fail", "raised")),
        ("2.10.0", "linux-x86_64", "gpu", False, ("fail", "left")),
        ("2.10.0", "windows-x86_64", "gpu", False, ("pass", None)),
        ("2.10.0", "windows-x86_64", "cpu", True, ("fail", "hung")),
    ],
)
def test_the_scenario_keeps_its_expectations(release, platform, device, wine, expected):
    case = load_catalogue(SAMPLES / "scenarios")["sample"].cases["raises"]
    where = Conditions(Platform(platform), Device(device), wine)
    found = case.expectation(Version(release), where)
    assert (found.outcome, found.symptom) == expected


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("matrix.yaml", "list --matrix matrix.yaml"),
        ("scenarios/sample/scenario.yaml", "list --scenarios scenarios"),
        ("results.json", "import results.json"),
        (LOCK, f"run unknown-rank --backend local --lock {LOCK}"),
    ],
)
def test_a_newer_format_is_refused_by_name_and_left_untouched(tmp_path, name, command):
    file = shutil.copytree(SAMPLES, tmp_path / "newer") / name
    newer = file.read_bytes().replace(b"1", b"2", 1)
    file.write_bytes(newer)
    done = harness(*command.split(), cwd=tmp_path / "newer")
    assert done.code == 2 and file.name in done.err and "format 2" in done.err, done
    assert file.read_bytes() == newer


def test_a_baseline_of_a_suite_opens_whole():
    known = read_report(BASELINES / "suite.json", or_baseline=True)
    on_py37 = {each.case: each for each in known.results if "py3.7" in each.variant}
    assert {name: (each.outcome, each.exception) for name, each in on_py37.items()} == {
        "pytest (session)": ("pass", None),
        "test_it.py::test_by_python": ("pass", None),
        "test_it.py::test_known": ("fail", "ValueError"),
        "test_it.py::test_passes": ("pass", None),
        "test_it.py::test_score": ("pass", None),
        "test_it.py::test_skipped": ("skip", None),
    }
    assert on_py37["test_it.py::test_score"].metrics == {"accuracy": 0.91}
    assert sum(each.exception == "AssertionError" for each in known.results) == 1
    done = harness_json("diff", BASELINES / "suite.json", BASELINES / "suite.json")
    assert (done.code, done.json["unchanged"]) == (0, 10)


def test_a_baseline_keeps_its_samples():
    (result,) = read_report(BASELINES / "measured.json", or_baseline=True).results
    assert result.measurement.judged == ("time", "loss")
    assert result.measurement.samples["time"].values == (0.2006, 0.2011, 0.2009)


def test_a_baseline_of_format_2_keeps_causes_and_numbers():
    folder = BASELINES.with_name("baseline-2")
    session, known, *_ = read_report(folder / "suite.json", or_baseline=True).results
    assert session.suite.whole and session.suite.files
    assert (known.location, known.gist) == (
        "test_it.py:7",
        "AssertionError: accuracy is a little low assert # > #",
    )
    (script,) = read_report(folder / "script.json", or_baseline=True).results
    assert script.outputs == ("sum 1.5",)
    assert [list(each.numbers()) for each in script.recorded.series] == [[1.5]]
