"""GitHub's documented replies, limits and errors, from a server on loopback."""

import datetime
import http.server
import json
import threading

import pytest

from harness.config.notebook import LIMIT, notebook_text
from harness.environments.index import Index
from harness.errors import HarnessError
from harness.searching.triage.reading import read_report
from tests.reports import CODE, ERROR, filed
from tests.unit.fakes import passes, raises

URL = "https://github.com/team/flow/issues/7"
PATH = "/repos/team/flow/issues/7"
ISSUE = {
    "title": "Fold",
    "body": filed().replace("\n", "\r\n"),
    "created_at": "2025-03-04T05:06:07Z",
}
GIST = "a1" * 16


@pytest.fixture
def github(monkeypatch):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.headers)
            status, headers, body = server.replies.get(
                self.path, (404, {}, {"message": "Not Found"})
            )
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.replies, server.asked = {PATH: (200, {}, ISSUE)}, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("TF_HARNESS_GITHUB_API", server.url)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("GH_TOKEN", "made-up")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_an_issue_is_triaged_with_the_dependencies_of_the_day_it_was_filed(github, world):
    world.dependencies = {"2025-03-04": {"keras": "3.5"}}
    world.site.behaviour = lambda on: raises(ERROR) if "keras" in on.packages else passes()
    done = world.harness(f"triage {URL} --markdown -")
    assert (done.json["verdict"], done.json["title"]) == ("reproduced", "Fold")
    assert f"tf-harness triage {URL}\n" in done.out
    (headers,) = github.asked
    assert (headers["Authorization"], bool(headers["User-Agent"])) == ("Bearer made-up", True)


@pytest.mark.parametrize(
    "url",
    [
        "github.com/team/flow/issues/6/",
        f"{URL}#issuecomment-9",
        "https://github.com/team/flow/blob/main/docs/a%20b.ipynb?raw=1",
        f"https://colab.research.google.com/gist/ana/{GIST}/bug.ipynb#scrollTo=x",
    ],
)
def test_a_moved_issue_a_comment_a_file_and_a_long_gist_are_read(github, url):
    long = {"truncated": True, "content": "{", "raw_url": f"{github.url}/raw"}
    github.replies |= {
        "/repos/team/flow/issues/6": (301, {"Location": github.url + PATH}, {}),
        "/repos/team/flow/issues/comments/9": (200, {}, ISSUE),
        "/repos/team/flow/contents/docs/a%20b.ipynb?ref=main": (200, {}, notebook_text([CODE])),
        f"/gists/{GIST}": (200, {}, {"files": {"about.md": {}, "bug.ipynb": long}}),
        "/raw": (200, {}, notebook_text([CODE])),
    }
    assert read_report(url).code == CODE
    assert ("Authorization" in github.asked[-1]) == ("gist" not in url)


def test_an_issue_without_a_body_has_no_code(github):
    github.replies[PATH] = (200, {}, ISSUE | {"body": None})
    assert read_report(URL).cells == []


SPENT = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "3600"}


@pytest.mark.parametrize(
    ("reply", "code", "said"),
    [
        ((404, {}, {}), 2, "nothing there"),
        ((410, {}, {}), 2, "deleted"),
        ((401, {}, {}), 2, "refuses the token"),
        ((403, {}, {}), 2, "forbids"),
        ((403, SPENT, {}), 3, "until 01:00 UTC"),
        ((429, {"Retry-After": "30"}, {}), 3, "in 30 s"),
        ((403, {}, {"message": "a secondary rate limit"}), 3, "in a minute"),
        ((503, {}, ""), 3, "HTTP 503"),
        ((200, {}, "<html>"), 3, "not one of GitHub's"),
        ((200, {"Content-Length": "9"}, "{"), 3, "does not answer"),
        ((200, {}, ISSUE | {"pull_request": {}}), 2, "pull request"),
        ((200, {}, " " * (LIMIT + 1)), 2, "limit of 32 MB"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_each_refusal_is_named_and_not_asked_again(github, reply, code, said):
    github.replies[PATH] = reply
    with pytest.raises(HarnessError, match=said) as refused:
        read_report(URL)
    assert (refused.value.exit, len(github.asked)) == (code, 1)


@pytest.mark.parametrize(
    "url", ["https://github.com.invalid/a/b/issues/1", "https://github.com/a/b/blob/c/../../d"]
)
def test_any_other_address_is_refused_without_a_request(github, url):
    with pytest.raises(HarnessError, match="is not an issue"):
        read_report(url)
    assert github.asked == []


def test_with_no_version_it_runs_on_the_newest_release_of_its_day(github, world, monkeypatch):
    def rows(_, name):
        late = datetime.datetime(2026, 1, 1, tzinfo=datetime.UTC)
        return [(file, late if "2.39" in file else day, no) for file, day, no in world.rows(name)]

    monkeypatch.setattr(Index, "_rows", rows)
    github.replies[PATH] = (200, {}, ISSUE | {"body": filed(version="?")})
    assert world.harness(f"triage {URL}").json["reported"] == "2.38.0"
