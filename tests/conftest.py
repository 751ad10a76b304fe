"""What every test gets: a store of its own, no image pulls, and repeatable property tests."""

import pytest
from hypothesis import settings

settings.register_profile(
    "seeded", derandomize=True, max_examples=100, deadline=None, database=None
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not item.config.getoption("--slow"):
        pytest.skip("it takes minutes or gigabytes; --slow runs it")


@pytest.fixture(autouse=True)
def _own_store(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("TF_HARNESS_STORE", str(tmp_path_factory.mktemp("store") / "results.db"))
    monkeypatch.setenv("TF_HARNESS_NO_PULL", "1")
