"""The shape of the package: imports point one way, and a name stands for one class."""

import ast
import collections
import re

from tests.driver import ROOT

LAYERS = [
    *("__init__", "errors", "outcomes", "places", "files", "interrupts", "logs", "guest"),
    *(f"engine.{name}" for name in ("__init__", "config", "environments", "results", "judging")),
    *(f"engine.{name}" for name in ("services", "backends", "planning", "sites", "running")),
    *("lab", "render", "tools", "api", "cli", "__main__"),
]


def layer(parts):
    name = ".".join(parts[: 2 if parts[0] == "engine" else 1]).removesuffix(".py")
    return LAYERS.index("__init__" if name == "__version__" else name)


def imported(file):
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("harness"):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_no_module_imports_from_a_later_layer():
    package = ROOT / "harness"
    upward = [
        (str(file), other)
        for file in package.rglob("*.py")
        for other in imported(file)
        if layer(other.split(".")[1:]) > layer(file.relative_to(package).parts)
    ]
    assert upward == []


def test_no_two_public_classes_share_a_name():
    names = collections.Counter(
        node.name
        for file in (ROOT / "harness").rglob("*.py")
        for node in ast.parse(file.read_text("utf-8")).body
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_")
    )
    assert [name for name, count in names.items() if count > 1] == []


def test_containers_are_created_in_one_place():
    files = (ROOT / "harness").rglob("*.py")
    asks = re.compile(r"containers\.(create|run)\(|api\.create_container\(")
    assert [file.name for file in files if asks.search(file.read_text("utf-8"))] == [
        "containers.py"
    ]
