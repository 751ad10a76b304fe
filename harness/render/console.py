"""The terminal, to which all text is written as text."""

import textwrap

from rich.console import Console, ConsoleRenderable, RenderHook
from rich.text import Text

from harness import logs

_NARROWEST = 20


class _NoControls(RenderHook):
    """Any field of a result may come from a file that someone else wrote."""

    def process_renderables(self, renderables: list[ConsoleRenderable]) -> list[ConsoleRenderable]:
        for text in (each for each in renderables if isinstance(each, Text)):
            text.plain = logs.printable(text.plain)
        return renderables


def console(*, errors: bool = False) -> Console:
    """It reads no markup, and leaves wrapping to the terminal so that commands can be copied."""
    made = Console(stderr=errors, markup=False, emoji=False, highlight=False, soft_wrap=True)
    made.push_render_hook(_NoControls())
    if not made.is_terminal and made.width == 80:
        made.width = 120
    return made


def print_labelled(
    out: Console, lead: str, text: str, *, width: int | None, style: str = ""
) -> None:
    """Each line starts under the first. Without a `width` none is broken, so it can be copied."""
    lines = text.split("\n")
    if width:
        room = max(width - len(lead), _NARROWEST)
        wrapper = textwrap.TextWrapper(room, break_long_words=False, break_on_hyphens=False)
        lines = [part for line in lines for part in wrapper.wrap(line)]
    out.print(Text.assemble((lead, "dim"), (f"\n{' ' * len(lead)}".join(lines), style)))
