"""Write a document as a web page that needs no other file."""

import base64
import functools
import hashlib
from pathlib import Path

import jinja2

from harness.logs import printable
from harness.render.document import Document, Medium, as_line, inline
from harness.render.grid import as_tables

_FOLDER = Path(__file__).parent


def page(document: Document) -> str:
    head, body = document.head(Medium.PAGE), document.body(Medium.PAGE)
    script = (_FOLDER / "filter.js").read_text("utf-8") if document.is_filtered else ""
    return filled(_FOLDER / "page.html", script, document=document, head=head, body=body)


def filled(template: Path, script: str, **values: object) -> str:
    """Another folder's template may extend `page.html`, and draw blocks with its macro.

    The page's policy lets no script run but this one.
    """
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    style = (_FOLDER / "page.css").read_text("utf-8")
    found = _templates(template.parent).get_template(template.name)
    return printable(found.render(style=style, script=script, script_hash=digest, **values))


@functools.cache
def _templates(folder: Path) -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader([_FOLDER, folder]),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters.update(inline=inline, kind=lambda block: type(block).__name__)
    templates.globals.update(as_line=as_line, as_tables=as_tables)
    return templates
