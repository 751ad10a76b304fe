import pytest

from harness.engine.config.matrix import Entry, load_matrix
from harness.engine.config.platforms import Platform
from harness.engine.planning.cells import (
    check_listed,
    cross,
    make_room_for,
    pin_entries,
    plan_cells,
    shard_of,
)
from harness.engine.planning.selection import named_targets
from harness.errors import UsageError
from tests.driver import ROOT

CATALOGUE = named_targets(())


def pinned(entries):
    return pin_entries(entries, Platform.LINUX_X86_64, None, lambda column: [column])


def cells(names, *entries):
    targets = named_targets(names)
    written = make_room_for([Entry.model_validate(each) for each in entries], targets)
    return plan_cells(cross(pinned(written), targets))


def test_a_cell_that_two_entries_name_runs_once():
    planned = cells(
        ["unknown-rank/reshape"], {"tensorflow": ["2.1.0", "2.2.0"]}, {"tensorflow": "2.2.0"}
    )
    assert [cell.column.name for cell in planned] == ["2.1.0-linux-x86_64", "2.2.0-linux-x86_64"]


def test_a_named_case_that_no_entry_lists_runs_on_the_first():
    entries = [{"tensorflow": release, "scenarios": "gs-scheme"} for release in ("2.1.0", "2.2.0")]
    assert [str(cell.column.version) for cell in cells(["unknown-rank/reshape"], *entries)] == [
        "2.1.0"
    ]


def test_a_misspelt_scenario_in_the_matrix_is_refused():
    entry = Entry.model_validate({"tensorflow": "2.1.0", "scenarios": "unknown-rnak"})
    with pytest.raises(UsageError, match="Did you mean 'unknown-rank'"):
        check_listed([entry], CATALOGUE)


def test_what_each_release_saves_is_loaded_on_each():
    planned = cells(["model-upgrade/hdf5"], {"tensorflow": ["2.15.1", "2.16.1"]})
    loads = [(cell.label, str(cell.column.version)) for cell in planned if cell.input]
    assert sorted(loads) == [
        (f"hdf5@{a}", b) for a in ("2.15.1", "2.16.1") for b in ("2.15.1", "2.16.1")
    ]
    assert all(
        planned[cell.input.maker].column.version == cell.input.version
        for cell in planned
        if cell.input
    )


def test_shards_share_out_whole_environments():
    planned = cells(["unknown-rank"], {"tensorflow": ["2.1.0", "2.2.0", "2.3.0"]})
    shards = [shard_of(planned, number, 2) for number in (1, 2)]
    assert sorted(cell.position for shard in shards for cell in shard) == list(range(len(planned)))
    assert {str(cell.column.version) for cell in shards[1]} == {"2.2.0"}


def test_every_shipped_case_has_an_expectation_on_every_minor():
    entries = load_matrix(ROOT / "matrix.yaml").entries("all-releases")
    columns = pinned(entries)
    assert len(columns) == 26
    assert not [
        (cell.target.scenario.name, cell.label)
        for cell in plan_cells(cross(columns, CATALOGUE))
        if not cell.expected
    ]
