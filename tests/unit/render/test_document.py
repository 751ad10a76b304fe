"""One document in its three forms: the order of its parts, and text that stays text."""

import io
import re
import subprocess
import sys
from html.parser import HTMLParser

from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from harness.render.document import (
    Chart,
    ChartRow,
    Code,
    Document,
    Facts,
    Grids,
    Item,
    Items,
    Line,
    Medium,
    Only,
    Quoted,
    Section,
    Table,
    Tone,
    Typed,
    inline,
)
from harness.render.markdown import markdown
from harness.render.page import page
from harness.render.terminal import console, print_document
from tests.samples import result

PIECES = [
    *"\\`*_[]<>|~&$#@!-+=:.(){}'\" \t\n\r\b\x07\x00\x9b\u2028\ud800",
    *("a", "1", "1. ", "2)", "```", "~~~", "---", "    ", "\n\n", "&amp;", "{0}", "{{ 7 * 7 }}"),
    *("<img src=x>", "</details>", "</pre>", "<!--", "[a](b)", "[a]: b", "[red]", ":smile:"),
    *("\x1b[2J", "\x1b]0;title\x07"),
]
PLAIN = "WORD"


def everywhere(text):
    blocks = [
        Line(text),
        Line(text, is_bold=True),
        Line(Quoted(text)),
        Typed(text, "command"),
        Items([Item(text, [text, Quoted(text)], text), Item(text)]),
        Facts([(text, text), ("label", Quoted(text)), ("label", Line(text))]),
        Table([text, "b"], [[text, Line(text)], [Quoted(text), "b"]], text),
        Chart(text, text, [ChartRow(text, "1", "1 to 2", (0, 0.5, 1), Tone.BAD, "")]),
        Grids([result(case=text)]),
        Section(text, [Code(text), Typed("Type", text)]),
        Section(text, [Line(text)], is_folded=True),
    ]
    return Document(command="trial", title=text, answer=blocks)


def in_terminal(document):
    out = console()
    out.file, out.width = io.StringIO(), 1000
    print_document(out, document)
    return out.file.getvalue()


class Parsed(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, attrs))

    def handle_endtag(self, tag):
        self.tags.append(tag)

    def handle_data(self, data):
        self.texts.append(data)


def through_markdown(document):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown(document))


def seen(html):
    """A bar in a table's code span is drawn as a broken one."""
    return " ".join("".join(Parsed(html).texts).replace("\u00a6", "|").split())


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join))
@example("1. a")
@example("- a")
@example("a \\| ``` </details>")
def test_any_text_stays_text_in_every_form(text):
    assume(inline(text))
    hostile, plain = everywhere(text), everywhere(PLAIN)
    for as_html in (page, through_markdown):
        drawn, expected = as_html(hostile), as_html(plain)
        assert Parsed(drawn).tags == Parsed(expected).tags
        wanted = seen(expected).replace(PLAIN, inline(text))
        assert seen(drawn).replace(" ", "") == wanted.replace(" ", "")
    printed = in_terminal(hostile)
    assert not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", printed)
    assert " ".join(printed.split()).count(inline(text)) >= in_terminal(plain).count(PLAIN)


def test_a_terminal_ends_with_the_answer_and_the_other_forms_begin_with_it():
    parts = ("answer", "totals", "next_steps", "evidence")
    background = [[Line("PART near")], [Line("PART far")]]
    lines = {part: [Line(f"PART {part}")] for part in parts}
    document = Document(command="trial", background=background, **lines)
    for draw in (markdown, page):
        assert re.findall(r"PART (\w+)", draw(document)) == [*parts, "near", "far"]
    printed = re.findall(r"PART (\w+)", in_terminal(document))
    assert printed == ["far", "near", "evidence", "totals", "answer", "next_steps"]


def test_a_terminal_wraps_a_quotation_in_a_table_and_not_among_facts():
    long = Quoted("word " * 300 + "end")
    assert long in in_terminal(Document(command="trial", answer=[Facts([("a", long)])]))
    table = in_terminal(Document(command="trial", answer=[Table(["a", "b"], [["c", long]])]))
    assert [line[:7] for line in table.splitlines()] == ["a  b", "c  word", "   word"]


def test_two_lists_stay_two_in_markdown():
    document = Document(command="trial", answer=[Items([Item("a")]), Facts([("b", "c")])])
    assert through_markdown(document).count("<ul>") == 2


def test_a_part_may_be_for_some_forms_only():
    parts = [Only(~Medium.TERMINAL, [Line("for both")]), Only(Medium.PAGE, [Line("for the page")])]
    document = Document(command="trial", evidence=[Line("for all"), *parts])
    assert in_terminal(document) == "for all\n"
    assert markdown(document).endswith("for all\n\nfor both\n")
    assert seen(page(document)).endswith("for all for both for the page")


def test_a_comment_is_never_cut_inside_its_code():
    document = Document(
        command="trial", answer=[Line("So."), Code("x\n" * 40_000)], is_comment=True
    )
    assert "```" not in markdown(document) and "no room for 1 more line" in markdown(document)


def test_an_answer_and_its_document_load_no_renderer():
    answers = ("diff", "bisect", "blame", "upgrade", "triage", "check_build")
    tools = (*(f"{each}.answer" for each in answers), "explain.document", "history")
    modules = ", ".join(f"harness.tools.{tool}" for tool in tools)
    code = f"import sys, {modules}; print(*{{'rich', 'jinja2'}} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
