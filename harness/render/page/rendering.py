"""Fill a template of this folder, as a page that needs no other file."""

from pathlib import Path

import jinja2

from harness.engine.results import words
from harness.logs import printable

FOLDER = Path(__file__).parent


def rendered(template: str, **values: object) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(FOLDER),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters["place"] = words.place
    style = (FOLDER / "page.css").read_text("utf-8")
    return printable(templates.get_template(template).render(style=style, words=words, **values))
