"""A catalogue as one Markdown page: each failure, its affected releases and its workarounds."""

import re
from collections.abc import Iterable, Iterator
from importlib import resources
from string import Template
from urllib.parse import quote

from harness.engine.config import affected_releases
from harness.engine.config.catalogue import Scenario
from harness.render.markdown import escaped, table_lines
from harness.tools.explain.answer import KnownFailure, known
from harness.tools.explain.document import affected_phrase


def catalogue_page(scenarios: Iterable[Scenario]) -> str:
    failures = [known(scenario) for scenario in sorted(scenarios, key=lambda each: each.name)]
    template = resources.files(__package__).joinpath("catalogue.md").read_text("utf-8")
    return Template(template).substitute(
        releases=", ".join(map(str, affected_releases.measured_releases())),
        rows="\n".join(map(_row, failures)),
        sections="\n\n".join(block for failure in failures for block in _section(failure)),
    )


def _row(failure: KnownFailure) -> str:
    anchor = re.sub(r"[^\w-]", "", failure.scenario.lower().replace(" ", "-"))
    link = f"[{escaped(failure.scenario)}](#{anchor})"
    return f"| {link} | {escaped(failure.title)} | {_affected(failure)} |"


def _section(failure: KnownFailure) -> Iterator[str]:
    yield f"## {escaped(failure.scenario)}"
    yield f"**{escaped(failure.title)}**"
    yield from (escaped(text) for text in (failure.cause, failure.advice) if text)
    facts = [f"- Affected: {_affected(failure)}"]
    facts += [f"- Report: {_link(failure.report)}"] if failure.report else []
    yield "\n".join(facts)
    rows = [
        (
            escaped(each.summary),
            f"`{each.case}`",
            ", ".join(each.holds_on) + (" (unverified)" if each.unverified else ""),
            ", ".join(each.fails_on),
        )
        for each in failure.workarounds
    ]
    if rows:
        yield "\n".join(table_lines(("Workaround", "Case", "Holds on", "Fails on"), rows))


def _affected(failure: KnownFailure) -> str:
    return "; ".join(map(affected_phrase, failure.affected)) or "not measured"


def _link(report: str) -> str:
    is_address = re.match(r"https?://", report)
    return f"<{quote(report, safe=':/?#&=%+,@')}>" if is_address else escaped(report)
