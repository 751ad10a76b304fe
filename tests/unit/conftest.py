import pytest


@pytest.fixture(autouse=True)
def _own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("TF_HARNESS_CACHE", str(tmp_path_factory.mktemp("cache")))
