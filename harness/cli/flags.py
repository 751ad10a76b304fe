"""The flags that several commands share, declared once as the fields of a group."""

import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from harness.engine.config.column import MATRIX_AXES
from harness.engine.config.credentials import without_passwords
from harness.engine.config.options import BackendChoice

if TYPE_CHECKING:
    from harness.engine.config.options import Request


def option(name: str, metavar: str, text: str, **more: Any) -> Any:
    return typer.Option(name, metavar=metavar, help=text, show_default=False, **more)


def switch(name: str, text: str) -> Any:
    return typer.Option(name, help=text)


Values = list[str] | None
Targets = Annotated[
    Values,
    typer.Argument(
        metavar="[SCENARIO[/CASE] | SCRIPT | NOTEBOOK]... | -- COMMAND",
        help="What to run; by default, every scenario.",
    ),
]
MatrixFile = Annotated[
    Path | None, option("--matrix", "FILE", "Default: ./matrix.yaml, else the shipped one.")
]
Profile = Annotated[str | None, option("--profile", "NAME", "One of the matrix file's profiles.")]
Catalogue = Annotated[
    Path | None, option("--scenarios", "DIR", "A catalogue to use instead of the shipped one.")
]
HtmlFile = Annotated[Path | None, option("--html", "FILE", "Write a self-contained web page.")]
JsonFile = Annotated[
    Path | None, option("--json", "FILE", "Write the answer as JSON; - is standard output.")
]
MarkdownFile = Annotated[
    Path | None, option("--markdown", "FILE", "Write Markdown, for an issue or a CI summary.")
]
OwnRelease = Annotated[
    str | None, option("--tf", "V", "Your release, for an answer that is about it.")
]
OneTarget = Annotated[
    list[str], typer.Argument(metavar="SCENARIO/CASE | SCRIPT | NOTEBOOK | -- COMMAND")
]
Releases = Annotated[
    Values,
    option("--tf", "SPEC[,SPEC...]", "2.16.1, 2.16, 2.12..2.16, latest, nightly, or a wheel."),
]
LockName = Annotated[str | None, option("--lock", "FILE|DIGEST", "Use exactly this lock.")]
From = Annotated[str | None, option("--from", "V", "The first release.")]
To = Annotated[str | None, option("--to", "V", "The second release.")]
Environments = Annotated[
    Values, option("--environment", "NAME", "Only this environment of the matrix.")
]
Shard = Annotated[
    str | None, option("--shard", "K/N", "Take the Kth of N shares of the environments.")
]
NoSkips = Annotated[bool, switch("--no-skips", "Count a cell that could not run as an error.")]
Tolerances = Annotated[
    Values,
    option(
        "--tolerance", "[METRIC=]N[%]", "How far a number may move; default 1%, or 20% if measured."
    ),
]
CompareOutput = Annotated[
    bool, switch("--compare-output", "Compare standard output, over three runs on each side.")
]
RequirementFiles = Annotated[
    list[Path] | None,
    typer.Option(
        "-r", "--requirement", metavar="FILE", help="Requirements, or a pasted environment."
    ),
]
Jobs = Annotated[
    int | None,
    option("--jobs", "N", "Cells at once; default: by cores and memory.", min=1, max=1024),
]
Timeout = Annotated[
    float | None,
    option("--timeout", "SECONDS", "For each cell, not counting the import; default 300."),
]
Memory = Annotated[
    str | None, option("--memory", "SIZE", "A container's cap; default 80% of the engine's.")
]
OnlyReleases = Annotated[Values, option("--tf", "SPEC", "Only these releases.")]
OnlyPlatforms = Annotated[Values, option("--platform", "P", "Only this platform.")]
OnlyDevices = Annotated[Values, option("--device", "cpu|gpu", "Only this device.")]


class FlagGroup:
    """The parameters of a subclass become flags of each command that takes it."""


@dataclass(frozen=True)
class ReportFlags(FlagGroup):
    no_skips: NoSkips = False
    json: JsonFile = None
    junit: Annotated[Path | None, option("--junit", "FILE", "Write JUnit XML.")] = None
    html: HtmlFile = None
    markdown: MarkdownFile = None
    baseline: Annotated[
        str | None, option("--baseline", "RUN|FILE", "Fail only on what is new since this.")
    ] = None
    tolerance: Tolerances = None
    write_baseline: Annotated[
        Path | None, option("--write-baseline", "FILE", "Write a small file for --baseline.")
    ] = None

    @property
    def paths(self) -> list[Path]:
        named = (self.json, self.junit, self.html, self.markdown, self.write_baseline)
        return [path for path in named if path]

    @property
    def gate(self) -> dict[str, Any]:
        return {"baseline": self.baseline, "tolerance": ",".join(self.tolerance or ())}


@dataclass(frozen=True)
class MatrixFlags(FlagGroup):
    """Which environments to take. Each is the field of a request that has its name."""

    tf: Releases = None
    matrix: MatrixFile = None
    profile: Profile = None
    environment: Environments = None


_FLAG_AXES = {f"axis_{key}": axis for key, axis in MATRIX_AXES.items() if key != "tensorflow"}


class AxisFlags(FlagGroup):
    """One for each row of the table of axes. Each command has its own way to name releases."""

    __signature__ = inspect.Signature(
        [
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=None,
                annotation=Annotated[Values, option(str(axis.flag), axis.metavar, axis.help)],
            )
            for name, axis in _FLAG_AXES.items()
        ]
    )

    def __init__(self, **given: Values) -> None:
        self.written = written_axes({_FLAG_AXES[name].key: each for name, each in given.items()})
        self.typed = [
            (_FLAG_AXES[name].flag, without_passwords(value))
            for name, each in given.items()
            for value in each or ()
        ]


def written_axes(given: Mapping[str, Values]) -> dict[str, object]:
    """The uses of each axis's flag, as a matrix entry would hold them."""
    return {key: MATRIX_AXES[key].from_flag(texts) for key, texts in given.items() if texts}


@dataclass(frozen=True)
class RunFlags(FlagGroup):
    """Each is the field of a request that has its name."""

    scenarios: Catalogue = None
    match: Annotated[
        str | None, option("--match", "REGEX", "The symptom to look for in your script.")
    ] = None
    project: Annotated[
        Path | None, option("--project", "DIR", "Run the command after -- in a copy of DIR.")
    ] = None
    requirement: RequirementFiles = None
    test: Annotated[str | None, option("--test", "ID", "Only this test of a suite.")] = None
    include: Annotated[
        Values, option("--include", "PATH", "Copy this too, though git ignores it; repeatable.")
    ] = None
    data: Annotated[
        Path | None, option("--data", "DIR", "A folder to show read-only, without copying it.")
    ] = None
    artifacts: Annotated[
        Path | None, option("--artifacts", "DIR", "Collect the files that each cell writes.")
    ] = None
    inputs: Annotated[
        Path | None,
        option("--inputs", "DIR", "Run once on each release's folder of an earlier --artifacts."),
    ] = None
    backend: Annotated[
        BackendChoice,
        option("--backend", "auto|docker|local", "Default: auto.", case_sensitive=False),
    ] = BackendChoice.AUTO
    jobs: Jobs = None
    scheduler: Annotated[
        str | None, option("--scheduler", "ADDRESS", "Run the cells on a Dask cluster.")
    ] = None
    timeout: Timeout = None
    env: Annotated[
        Values, option("--env", "NAME[=VALUE]", "Pass a variable to the cases; repeatable.")
    ] = None
    network: Annotated[bool, switch("--network", "Let cases reach the network.")] = False
    memory: Memory = None
    fresh: Annotated[
        bool, switch("--fresh", "Start a new Python for every case, and never fork.")
    ] = False
    repeat: Annotated[
        int,
        option(
            "--repeat",
            "N",
            "Run each cell N times, and mark it flaky if they differ.",
            min=1,
            max=10_000,
        ),
    ] = 1
    reuse: Annotated[
        bool, switch("--reuse", "Take stored results for cells where nothing changed.")
    ] = False


@dataclass(frozen=True)
class MeasureFlags(FlagGroup):
    """Each is the field of a request that has its name."""

    measure: Annotated[
        Values, option("--measure", "time|memory", "Judge this, over repeated runs; repeatable.")
    ] = None
    metric: Annotated[
        Values,
        option("--metric", "NAME[:lower|:higher]=REGEX", "The same for a number that it prints."),
    ] = None
    budget: Annotated[
        str | None,
        option("--budget", "RUNS|TIME", "The most to spend on a measured cell; default 30 or 10m."),
    ] = None


@dataclass(frozen=True)
class ComparisonFlags(FlagGroup):
    compare_output: CompareOutput = False
    tolerance: Tolerances = None

    @property
    def fields(self) -> dict[str, Any]:
        return {"compare_output": self.compare_output, "tolerance": ",".join(self.tolerance or ())}


def request(targets: Values, axes: AxisFlags, how: RunFlags, **more: Any) -> "Request":
    from harness.engine.config.options import Request

    given = {name: value for name, value in (vars(how) | more).items() if value is not None}
    return Request(targets or (), axes=axes.written, **given)


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each group that the command takes as flags of its own."""
    signature = inspect.signature(command)
    groups: dict[str, Any] = {
        name: parameter.annotation
        for name, parameter in signature.parameters.items()
        if parameter.annotation in FlagGroup.__subclasses__()
    }
    flat = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, own in signature.parameters.items()
        for parameter in (
            inspect.signature(groups[name]).parameters.values() if name in groups else [own]
        )
    ]

    @functools.wraps(command)
    def flattened(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(
                **{flag: values.pop(flag) for flag in inspect.signature(group).parameters}
            )
        command(**values)

    flattened.__signature__ = signature.replace(parameters=flat)  # type: ignore[attr-defined]
    flattened.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return flattened
