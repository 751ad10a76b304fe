"""GitHub's documented replies, limits and errors, from a server on loopback."""

import datetime
import http.server
import json
import threading

import pytest

from harness.engine.config.notebook import LIMIT, notebook_text
from harness.engine.environments.index import Index
from harness.errors import HarnessError
from harness.render.markdown import markdown
from harness.tools.triage.answer import Triage, TriagedFolder, TriageVerdict, Understood
from harness.tools.triage.bug_report import read_report
from harness.tools.triage.github import fetch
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


@pytest.mark.parametrize(
    ("rest", "asked"),
    [
        ("fix/lr/src/bug.py", "src/bug.py?ref=fix/lr"),
        ("fix%2Flr/bug.py", "bug.py?ref=fix/lr"),
        ("refs/heads/c++/bug.py", "bug.py?ref=refs/heads/c%2B%2B"),
    ],
)
def test_a_file_is_found_on_a_branch_with_a_slash(github, rest, asked):
    github.replies[f"/repos/team/flow/contents/{asked}"] = (200, {}, CODE)
    assert read_report(f"https://github.com/team/flow/blob/{rest}").code == CODE


def test_a_file_that_is_on_no_branch_takes_few_requests(github):
    with pytest.raises(HarnessError, match="nothing there"):
        read_report(f"https://github.com/team/flow/blob/{'a/' * 40}bug.py")
    assert len(github.asked) == 6


@pytest.mark.parametrize(
    ("ending", "name"),
    [
        ("", "a.py"),
        ("#file-my_bug-v2-py", "My_Bug v2.py"),
        ("#file-my_bug-v2-py-L3-L9", "My_Bug v2.py"),
        ("/My_Bug%20v2.py", "My_Bug v2.py"),
        (f"/{'b' * 40}", "old.py"),
    ],
)
def test_a_gists_address_picks_its_file_and_revision(github, ending, name):
    file = {"truncated": False, "content": CODE}
    github.replies[f"/gists/{GIST}"] = (200, {}, {"files": {"a.py": file, "My_Bug v2.py": file}})
    github.replies[f"/gists/{GIST}/{'b' * 40}"] = (200, {}, {"files": {"old.py": file}})
    assert fetch(f"https://gist.github.com/ana/{GIST}{ending}").name == name


def test_no_other_file_stands_in_for_one_that_a_gist_lacks(github):
    github.replies[f"/gists/{GIST}"] = (200, {}, {"files": {"a.py": {}}})
    with pytest.raises(HarnessError, match=r"no file for #file-b-py\. It has: a\.py"):
        fetch(f"https://gist.github.com/ana/{GIST}#file-b-py")


@pytest.mark.parametrize("token", ["made-up", ""])
def test_netrc_is_not_sent_even_after_a_redirect(github, tmp_path, monkeypatch, token):
    (netrc := tmp_path / "netrc").write_text("default login ana password for-another-host\n")
    monkeypatch.setenv("NETRC", str(netrc))
    monkeypatch.setenv("GH_TOKEN", token)
    monkeypatch.delenv("GITHUB_TOKEN", raising=False)
    github.replies["/repos/team/flow/issues/6"] = (301, {"Location": github.url + PATH}, {})
    fetch("https://github.com/team/flow/issues/6")
    sent = [headers["Authorization"] for headers in github.asked]
    assert sent == [f"Bearer {token}" if token else None] * 2


def test_the_users_proxy_is_used(github, monkeypatch):
    monkeypatch.setenv("TF_HARNESS_GITHUB_API", "http://github.invalid")
    monkeypatch.setenv("http_proxy", github.url)
    github.replies[f"http://github.invalid{PATH}"] = github.replies[PATH]
    assert fetch(URL).title == "Fold"


def test_a_token_in_the_address_reaches_no_answer(github, world):
    done = world.harness(f"triage {URL.replace('//', '//ana:hush@')}?token=hush --markdown -")
    assert "hush" not in f"{done.out}{done.err}{done.json}"
    assert f"tf-harness triage {URL}\n" in done.out


def test_a_comment_fits_on_github_and_says_what_it_leaves_out():
    def answer(code):
        verdict, understood = TriageVerdict.REPRODUCED, Understood(code=code)
        return Triage(source="a.md", verdict=verdict, reason="why " * 99, understood=understood)

    def answer_markdown(answer, command):
        return markdown(answer.model_copy(update={"command": command}).document())

    long = answer_markdown(answer("x = 1\n" * 11_000), "tf-harness triage a.md")
    many = answer_markdown(TriagedFolder(reports=[answer("")] * 1000), "tf-harness triage .")
    assert "too long for a comment" in long and "x = 1" not in long
    assert f"no room for {1000 - many.count('a.md')} more lines" in many
    for comment in (long, many):
        assert len(comment.replace("\n", "\r\n")) <= 65_536 and "To repeat this" in comment
    assert answer_markdown(answer("x = 1\n" * 9000), "").count("x = 1") == 9000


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
