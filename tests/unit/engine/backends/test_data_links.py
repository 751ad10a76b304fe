import pytest

from harness.engine.backends.mounts import data_mounts
from harness.errors import Fault


@pytest.fixture
def data(tmp_path):
    for name in ("data/own", "elsewhere", "further", "env"):
        (tmp_path / name).mkdir(parents=True)
    return tmp_path / "data"


def test_what_links_lead_to_is_mounted_where_they_lead(data, tmp_path):
    links = {"in": "own", "out": "../elsewhere", "dangling": "no", "../elsewhere/back": "../data"}
    for name, target in (links | {"../elsewhere/on": tmp_path / "further"}).items():
        (data / name).symlink_to(target)
    assert data_mounts(data) == {
        "/data": data,
        "/elsewhere": tmp_path / "elsewhere",
        str(tmp_path / "further"): tmp_path / "further",
    }


@pytest.mark.parametrize("target", ["../env", "/etc/passwd", ".."])
def test_a_link_that_would_cover_what_the_container_needs_is_refused_by_name(data, target):
    (data / "train").symlink_to(target)
    with pytest.raises(Fault, match="data/train leads to"):
        data_mounts(data)
