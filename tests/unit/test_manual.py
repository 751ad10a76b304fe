"""The manual's links lead somewhere, and its commands are ones that the command line takes."""

import re
import shlex

import pytest

from harness.cli import app, commands
from tests.driver import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
WRITTEN = [page for page in PAGES if page.name != "catalogue.md"]
COMMANDS = {name: app.load(name) for name in commands.SUMMARIES}


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", WRITTEN, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    broken = [
        (file, anchor)
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert not broken


def test_the_readme_or_the_reference_leads_to_every_page():
    reached = {file for page in (PAGES[0], ROOT / "docs/reference.md") for file, _ in links(page)}
    assert set(PAGES[1:]) <= reached


def test_every_command_and_flag_that_is_shown_exists():
    text = "\n".join(page.read_text("utf-8") for page in WRITTEN)
    shown = re.findall(r"(?m)(?:^|[`$|] ?)tf-harness ([a-z][^`\n#]*)", text)
    lines = [shlex.split(line.partition(" -- ")[0]) for line in shown if "|" not in line]
    assert len(lines) > 80
    for name, *words in lines:
        known = {flag for each in COMMANDS[name].params for flag in each.opts}
        assert {word for word in words if word.startswith("--")} <= known, [name, *words]
