"""`tf-harness schema`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from harness.cli.flags import option
from harness.engine.results.outputs import SCHEMA, check_outputs


class SchemaName(StrEnum):
    MATRIX = "matrix"
    SCENARIO = "scenario"


def command(
    subject: Annotated[SchemaName, typer.Argument(case_sensitive=False, help="Which file.")],
    out: Annotated[Path, option("--out", "FILE", "Default: standard output.")] = Path("-"),
) -> None:
    """Write the JSON Schema of matrix.yaml or scenario.yaml, for completion in an editor."""
    from harness.cli import writing
    from harness.engine.config.schemas import schema_text

    check_outputs({"--out": (out, SCHEMA)})
    writing.emit(out, schema_text(subject))
