"""Everything that is known of one cell."""

import textwrap

from rich.console import Console
from rich.text import Text

from harness.logs import printable
from harness.reports import grid, words
from harness.results.records import EnvironmentRecord, Result


def print_cell(out: Console, run: str, result: Result, environment: EnvironmentRecord) -> None:
    out.print(Text(printable(f"{result.name} on {words.place(result)}"), "bold"))
    network = {True: "network open", False: "no network", None: None}[result.network]
    packages = " ".join(f"{name}=={version}" for name, version in environment.packages.items())
    facts = {
        "Outcome": words.got(result),
        "Expected": words.expected(result),
        "Message": result.message,
        "Reason": result.reason,
        "Broken": environment.broken,
        "Role": ", ".join(
            filter(None, (result.role, result.trigger and f"{result.trigger} trigger"))
        ),
        "Source": result.source,
        "Run": run + (f", reused from {result.reused}" if result.reused else ""),
        "Backend": ", ".join(filter(None, (result.backend, network))),
        "Stand-in": result.emulation,
        "GPU": environment.gpu
        and ", ".join(f"{key} {value}" for key, value in environment.gpu.items()),
        "Python": environment.python,
        "Packages": f"\n{'':10}".join(
            textwrap.wrap(packages, out.width - 10, break_on_hyphens=False)
        ),
        "As of": environment.as_of,
        "Lock": environment.lock,
        "Repeat": result.command,
    }
    for label, value in facts.items():
        if value:
            style = grid.STYLES[result.outcome] if label == "Outcome" else ""
            out.print(Text.assemble((f"{label:<10}", "dim"), (printable(value), style)))
    for number, attempt in enumerate(result.logs, start=1):
        process = "forked" if attempt.forked else "fresh process"
        verdict = words.verdict_phrase(attempt)
        heading = f"Log {number} of {len(result.logs)}: {verdict}, {process}, {attempt.seconds} s"
        out.print(Text(f"\n{printable(heading)}", "bold"))
        out.out(printable(attempt.log).rstrip() or "(no output)")
