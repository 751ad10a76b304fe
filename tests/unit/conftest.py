import pytest


@pytest.fixture(autouse=True)
def _own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("TF_HARNESS_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def world(monkeypatch, capsys, tmp_path, tmp_path_factory):
    """A folder with an empty `train.py` to work in, a made-up index, and a fake site."""
    from tests.unit.fakes import World

    return World(monkeypatch, capsys, tmp_path, tmp_path_factory.mktemp("site"))
