"""Read an issue, a comment, a file or a gist through GitHub's REST API. Nothing is posted."""

import contextlib
import datetime
import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote

from harness.engine.config.notebook import LIMIT, is_notebook
from harness.errors import Fault, UsageError, without_credentials
from harness.files import MEGABYTE, decode
from harness.logs import one_line

_API = "https://api.github.com"
_JSON, _RAW = "application/vnd.github+json", "application/vnd.github.raw+json"
_REPOSITORY = r"(?P<repository>\w[\w-]*/(?!\.+/)[\w.-]+)"
_ISSUE = re.compile(rf"github\.com/{_REPOSITORY}/issues/(?P<number>\d+)/?")
_FILE = re.compile(
    rf"(?:github\.com|colab\.research\.google\.com/github)/{_REPOSITORY}/blob/"
    r"(?P<rest>[^/]+/.+)"
)
_GIST = re.compile(
    r"(?:gist\.github\.com|colab\.(?:research|sandbox)\.google\.com/gist)/(?:[\w-]+/)?"
    r"(?P<id>[0-9a-f]{20,})(?P<revision>/[0-9a-f]{40})?(?:/.*)?"
)
_NOTHING = "GitHub has nothing there. If it is private, set GITHUB_TOKEN."
_MOST_SLASHES = 5  # In a branch's name. Each costs a request, of 60 an hour without a token.


class _NotFound(UsageError):
    """GitHub's 404."""


@dataclass(frozen=True)
class Fetched:
    name: str
    text: str
    title: str = ""
    filed: datetime.date | None = None


def is_url(text: str) -> bool:
    return bool(re.match(r"https?://|(www\.|gist\.)?github\.com/", text))


def public(source: str) -> str:
    """A source as others may see it. An address may hold a token before its host, or in a query."""
    address = without_credentials(source.replace(" ", "%20"))
    return re.sub(r"\?[^#]*", "", address) if is_url(source) else source


def is_supported(url: str) -> bool:
    return any(form.fullmatch(_place(url)) for form in (_ISSUE, _FILE, _GIST))


def fetch(url: str) -> Fetched:
    place = _place(url)
    try:
        if issue := _ISSUE.fullmatch(place):
            return _issue(issue["repository"], issue["number"], url)
        if (file := _FILE.fullmatch(unquote(place))) and ".." not in file["rest"].split("/"):
            return _file(file["repository"], file["rest"].split("/"))
        if gist := _GIST.fullmatch(place):
            files = json.loads(_ask(f"gists/{gist['id']}{gist['revision'] or ''}"))["files"]
            return _gist(files, url)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise Fault(f"The reply for {place} is not one of GitHub's.") from error
    raise UsageError(
        f"{one_line(place, 200)} is not an issue, a file or a gist on GitHub. "
        "Save the report, and name the file."
    )


def _place(url: str) -> str:
    """The host and the path."""
    return re.sub(r"^(https?://)?([^/]*@)?(www\.)?|[?#].*", "", url.strip())


def _issue(repository: str, number: str, url: str) -> Fetched:
    issue = post = json.loads(_ask(f"repos/{repository}/issues/{number}"))
    if "pull_request" in issue:
        raise UsageError(f"{repository}#{number} is a pull request, not a report.")
    if comment := re.search(r"#issuecomment-(\d+)$", url):
        post = json.loads(_ask(f"repos/{repository}/issues/comments/{comment[1]}"))
    filed = datetime.date.fromisoformat(post["created_at"][:10])
    name = f"{repository.partition('/')[2]}-{number}"
    return Fetched(name, post["body"] or "", issue["title"], filed)


def _file(repository: str, parts: list[str]) -> Fetched:
    """An address does not say where the branch's name ends, so each place is tried."""
    for end in range(1, len(parts))[: _MOST_SLASHES + 1]:
        ref, path = quote("/".join(parts[:end])), quote("/".join(parts[end:]))
        with contextlib.suppress(_NotFound):
            return Fetched(parts[-1], _ask(f"repos/{repository}/contents/{path}?ref={ref}", _RAW))
    raise _NotFound(_NOTHING)


def _gist(files: dict[str, Any], url: str) -> Fetched:
    """The file that the address names. With none, a notebook comes first, and then a script."""
    names = list(files)
    if anchor := re.search(r"#file-(.+?)(-L\d+(C\d+)?)*$", unquote(url.strip())):
        names = [name for name in files if _as_anchor(name) == _as_anchor(anchor[1])]
        if not names:
            known = one_line(", ".join(files), 200)
            raise UsageError(f"That gist has no file for {one_line(anchor[0])}. It has: {known}.")
    last_part = unquote(_place(url).rpartition("/")[2])  # Colab puts the file's name there.
    name = min(
        names, key=lambda name: (name != last_part, not is_notebook(name), not name.endswith(".py"))
    )
    file = files[name]  # A reply holds at most a megabyte of it.
    return Fetched(name, _get(file["raw_url"], {}) if file["truncated"] else file["content"])


def _as_anchor(name: str) -> str:
    return "-".join(re.findall(r"[a-z0-9_]+", name.lower()))


def _ask(path: str, accept: str = _JSON) -> str:
    headers = {"Accept": accept, "X-GitHub-Api-Version": "2022-11-28"}
    if token := os.environ.get("GH_TOKEN") or os.environ.get("GITHUB_TOKEN"):
        headers["Authorization"] = f"Bearer {token.strip()}"
    return _get(f"{os.environ.get('TF_HARNESS_GITHUB_API', _API).rstrip('/')}/{path}", headers)


def _get(url: str, headers: dict[str, str]) -> str:
    """A moved issue is followed. `requests` drops the token if that leads to another host."""
    import requests  # Slow to load.

    data = b""
    try:
        with requests.Session() as session:
            # The user's proxies and certificates count. Their .netrc would replace the token.
            settings = session.merge_environment_settings(url, {}, True, None, None)
            session.trust_env = False
            with session.get(url, headers=headers, timeout=(10, 30), **settings) as reply:
                for piece in reply.iter_content(MEGABYTE):
                    if len(data := data + piece) > LIMIT:
                        raise UsageError(f"It is larger than the limit of {LIMIT // MEGABYTE} MB.")
    except requests.RequestException as error:
        raise Fault(
            f"GitHub does not answer ({type(error).__name__}). Save the report, and name the file."
        ) from None
    text = decode(data).text
    if not reply.ok:
        raise _refusal(reply.status_code, reply.headers, text)
    return text


def _refusal(status: int, headers: Mapping[str, str], text: str) -> Fault | UsageError:
    if status in (403, 429):
        if (seconds := headers.get("retry-after", "")).isdecimal():
            return Fault(f"GitHub's rate limit is reached. Try again in {seconds} s.")
        if headers.get("x-ratelimit-remaining") == "0":
            reset = datetime.datetime.fromtimestamp(int(headers["x-ratelimit-reset"]), datetime.UTC)
            return Fault(
                f"GitHub's rate limit is reached until {reset:%H:%M} UTC. "
                "It is higher with a token in GITHUB_TOKEN."
            )
        if status == 429 or "rate limit" in text:
            return Fault("GitHub's rate limit is reached. Try again in a minute.")
    if status == 404:
        return _NotFound(_NOTHING)
    wrong = {
        401: "GitHub refuses the token in GH_TOKEN or GITHUB_TOKEN. Renew it, or unset it.",
        403: "GitHub forbids reading that, with this token or without one.",
        410: "That issue was deleted.",
    }
    return UsageError(wrong[status]) if status in wrong else Fault(f"GitHub answers HTTP {status}.")
