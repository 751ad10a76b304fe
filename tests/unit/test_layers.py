"""Imports point one way."""

import ast

from tests.driver import ROOT

LAYERS = [
    *("__init__", "errors", "outcomes", "places", "files", "interrupts", "logs", "guest"),
    *("config", "environments", "results", "judging", "services", "backends"),
    *("planning", "sites", "running", "builds", "searching", "explaining", "authoring"),
    *("reports", "cli", "__main__"),
]


def imported(file):
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("harness"):
            for name in (f"{node.module}.{alias.name}".split(".")[1] for alias in node.names):
                yield "__init__" if name == "__version__" else name


def test_no_module_imports_from_a_later_layer():
    package = ROOT / "harness"
    upward = [
        (str(file), other)
        for file in package.rglob("*.py")
        for other in imported(file)
        if LAYERS.index(other)
        > LAYERS.index(file.relative_to(package).parts[0].removesuffix(".py"))
    ]
    assert upward == []
