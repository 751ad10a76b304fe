"""`tf-harness catalogue`."""

from pathlib import Path
from typing import Annotated

from harness.cli import flags
from harness.cli.flags import option
from harness.engine.results.outputs import MARKDOWN, check_outputs


def command(
    scenarios: flags.Catalogue = None,
    out: Annotated[Path, option("--out", "FILE", "Default: standard output.")] = Path("-"),
) -> None:
    """Write the catalogue as a Markdown page, with affected releases and workarounds."""
    from harness.cli import writing
    from harness.engine.config.catalogue import load_catalogue
    from harness.render.catalogue_page import catalogue_page

    check_outputs({"--out": (out, MARKDOWN)})
    writing.emit(out, catalogue_page(load_catalogue(scenarios).values()))
