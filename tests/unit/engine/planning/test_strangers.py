"""A report's packages are a stranger's, wherever the cache lies."""

from harness import places
from harness.engine.config.options import Request
from harness.engine.planning.request import check
from tests.folders import write


def test_a_reports_urls_are_not_followed_where_the_cache_is_a_link(tmp_path, monkeypatch):
    write(tmp_path, {"disk/reports/1/it.py": "", "their.txt": "x @ git+https://code.invalid/x"})
    (tmp_path / "cache").symlink_to(tmp_path / "disk")
    monkeypatch.setattr(places, "cache", lambda: tmp_path / "cache")
    request = Request(tmp_path / "cache/reports/1/it.py", requirement=tmp_path / "their.txt")
    found = check(request).requirements
    assert (found.wheels_only, found.direct) == (True, [])
