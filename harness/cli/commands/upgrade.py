"""`tf-harness upgrade`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from harness.cli import flags
from harness.cli.flags import AxisFlags, MeasureFlags, RunFlags, option, switch
from harness.errors import Interrupted, UsageError


class _WithCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Click drops the `--`, without which a command could be taken for the folder."""
        at = args.index("--") if "--" in args else len(args)
        return super().parse_args(ctx, [*(f"--word={word}" for word in args[at + 1 :]), *args[:at]])


PARSER = _WithCommand


@flags.with_groups
def command(
    folder: Annotated[
        Path | None,
        typer.Argument(
            metavar="[DIR | NOTEBOOK] [-- COMMAND]", help="Default: this folder, and pytest."
        ),
    ] = None,
    words: Annotated[flags.Values, typer.Option("--word", hidden=True)] = None,
    first: Annotated[str | None, option("--from", "V", "Default: the project's own.")] = None,
    last: Annotated[str | None, option("--to", "V", "Default: the newest release.")] = None,
    every: Annotated[bool, switch("--all", "Run the whole suite on every minor between.")] = False,
    restart: Annotated[bool, switch("--restart", "Take no result from an earlier run.")] = False,
    write: Annotated[
        Path | None, option("--write", "FILE", "Write the requirements that passed.")
    ] = None,
    json: flags.JsonFile = None,
    html: flags.HtmlFile = None,
    markdown: Annotated[
        Path | None, option("--markdown", "FILE", "Write the text of a pull request.")
    ] = None,
    *,
    axes: AxisFlags,
    how: RunFlags,
    measuring: MeasureFlags,
    tolerance: flags.Tolerances = None,
) -> None:
    """Find how far a project can upgrade, and prove the way to the newest release.

    It exits with 0 if the target is safe as it is, and with 1 if something fails there.
    """
    from harness import api
    from harness.cli import writing
    from harness.render.upgrade import print_upgrade, upgrade_markdown

    if folder and how.project:
        raise UsageError("Name the project once: as DIR, or with --project.")
    if write == Path("-"):
        raise UsageError("--write takes the name of a file.")
    outputs = [path for path in (json, html, markdown) if path]
    if write and write.resolve() in map(Path.resolve, outputs):
        raise UsageError(f"--write and a report both name {write}. Give each a file of its own.")
    more = {**vars(measuring), "tolerance": ",".join(tolerance or ()), "outputs": outputs}
    request = flags.request(words, axes, how, project=folder or how.project, **more)
    out = writing.console_beside(*outputs)
    with writing.progress(quiet=True, out=out).shown() as progress:
        try:
            answer = api.upgrade(
                request, first, last, progress, every=every, resume=not restart, write=write
            )
        except Interrupted:
            progress.note("What has run is stored. The same command goes on from there.")
            raise
    try:
        writing.emit_json(json, answer)
        if html:
            from harness.render.page.searches import upgrade_page

            writing.emit(html, upgrade_page(answer, write))
        if markdown:
            writing.emit(markdown, upgrade_markdown(answer))
    finally:
        print_upgrade(out, answer, write)
    raise typer.Exit(answer.exit_code)
