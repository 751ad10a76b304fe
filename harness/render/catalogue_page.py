"""A catalogue as one Markdown page: each failure, its affected releases and its workarounds."""

import re
from collections.abc import Iterable, Iterator
from importlib import resources
from string import Template
from urllib.parse import quote

from harness import logs
from harness.engine.config import affected_releases
from harness.engine.config.catalogue import Scenario
from harness.render.explanation import affected_phrase
from harness.tools.explain.answer import KnownFailure, known

# An underscore inside a word is not markup, and names are full of them.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])|^[#+-]")


def catalogue_page(scenarios: Iterable[Scenario]) -> str:
    failures = [known(scenario) for scenario in sorted(scenarios, key=lambda each: each.name)]
    template = resources.files(__package__).joinpath("catalogue_page.md").read_text("utf-8")
    return Template(template).substitute(
        releases=", ".join(map(str, affected_releases.measured_releases())),
        rows="\n".join(map(_row, failures)),
        sections="\n\n".join(block for failure in failures for block in _section(failure)),
    )


def _row(failure: KnownFailure) -> str:
    anchor = re.sub(r"[^\w-]", "", failure.scenario.lower().replace(" ", "-"))
    link = f"[{_text(failure.scenario)}](#{anchor})"
    return f"| {link} | {_text(failure.title)} | {_affected(failure)} |"


def _section(failure: KnownFailure) -> Iterator[str]:
    yield f"## {_text(failure.scenario)}"
    yield f"**{_text(failure.title)}**"
    yield from (_text(text) for text in (failure.cause, failure.advice) if text)
    facts = [f"- Affected: {_affected(failure)}"]
    facts += [f"- Report: {_link(failure.report)}"] if failure.report else []
    yield "\n".join(facts)
    rows = [
        f"| {_text(each.summary)} | `{each.case}` | {', '.join(each.holds_on)}"
        f"{' (unverified)' * each.unverified} | {', '.join(each.fails_on)} |"
        for each in failure.workarounds
    ]
    if rows:
        yield "\n".join(["| Workaround | Case | Holds on | Fails on |", "|---|---|---|---|", *rows])


def _affected(failure: KnownFailure) -> str:
    return "; ".join(map(affected_phrase, failure.affected)) or "not measured"


def _link(report: str) -> str:
    is_address = re.match(r"https?://", report)
    return f"<{quote(report, safe=':/?#&=%+,@')}>" if is_address else _text(report)


def _text(text: str) -> str:
    return _MARKUP.sub(lambda found: "\\" + found[0], logs.one_line(text, 4000))
