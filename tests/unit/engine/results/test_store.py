import contextlib
import math
import sqlite3

import pytest

from harness import places
from harness.engine.config.matrix import Axes
from harness.engine.results.files import read_report
from harness.engine.results.store import open_store
from harness.errors import Fault, NewerFormat, UsageError
from harness.tools.history import find_history
from tests.samples import report, result

LATER = "20260202-000000-bbbb"


def history(*reports, target="scenario"):
    with open_store() as store:
        for each in reports:
            store.put_report(each)
        return find_history(store, target, Axes())


def test_a_run_comes_back_whole_and_is_stored_once():
    stored = report(
        result("fail", case="'; DROP TABLE runs; --", log="é\x00"), result(metrics={"a": 1.5})
    )
    with open_store() as store:
        assert [store.put_report(stored)[1] for _ in range(2)] == [True, False]
        assert store.report(store.find_run("2026"), logs=True) == stored


def test_a_result_file_keeps_nan_and_may_be_utf_16(tmp_path):
    text = report(result(metrics={"loss": math.nan})).model_dump_json()
    (file := tmp_path / "run.json").write_bytes(text.encode("utf-16"))
    assert '"NaN"' in text
    assert math.isnan(read_report(file).results[0].metrics["loss"])


def test_history_tells_a_return_from_an_appearance_and_ignores_what_says_nothing():
    outcomes = {
        "2.1.0": "fail",
        "2.2.0": "pass",
        "2.3.0": "skip",
        "2.9.0": "pass",
        "2.10.0": "fail",
    }
    results = [result(outcome, release) for release, outcome in outcomes.items()]
    (series,) = history(report(*results, result("fail", "2.6.1", phase="environment"))).series
    assert [(event.turn, event.after) for event in series.events] == [
        ("fixed", "2.2.0"),
        ("came back", "2.10.0"),
    ]


def test_history_keeps_a_verdict_past_a_later_error_and_notes_a_drift():
    found = history(
        report(result("pass")),
        report(result("fail"), id=LATER),
        report(result("error"), id="20260303-000000-cccc"),
    )
    assert found.series[0].results[0].outcome == "fail"
    assert list(found.drifts[0].last_seen) == ["pass", "fail"]


def test_two_scripts_of_one_name_stay_apart(tmp_path):
    sources = [str(tmp_path.resolve() / folder / "scenario.py") for folder in "ab"]
    runs = (
        report(result("pass", source=sources[0])),
        report(result("fail", source=sources[1]), id=LATER),
    )
    assert len(history(*runs).series) == 2
    assert [series.results[0].outcome for series in history(target=sources[1]).series] == ["fail"]


@pytest.mark.parametrize(
    ("change", "error"),
    [("PRAGMA user_version = 2", NewerFormat), ("PRAGMA application_id = 0", UsageError)],
)
def test_a_store_that_is_not_ours_to_write_is_refused_and_left_untouched(change, error):
    history(report(result()))
    with contextlib.closing(sqlite3.connect(places.store())) as database:
        database.execute(change)
    before = places.store().read_bytes()
    with pytest.raises(error), open_store():
        pass
    assert places.store().read_bytes() == before


def test_a_file_that_is_no_database_gets_a_message():
    places.store().write_text("notes " * 100)
    with pytest.raises(Fault, match="TF_HARNESS_STORE"), open_store():
        pass
