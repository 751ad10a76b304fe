"""One document, drawn for a terminal, as Markdown and as a web page."""
