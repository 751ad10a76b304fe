"""`tf-harness api`."""

from typing import Annotated

import typer

from harness.cli import flags


def command(
    name: Annotated[
        str,
        typer.Argument(
            metavar="NAME", help="As tf.Session, keras.engine, or 'Model.fit(workers)'."
        ),
    ],
    tf: flags.OwnRelease = None,
    json: flags.JsonFile = None,
    markdown: flags.MarkdownFile = None,
) -> None:
    """Say which releases have a module, name or parameter, and where it is now."""
    from harness.cli.answering import own_release, send_answer
    from harness.tools.explain.answer import answer_about
    from harness.tools.explain.names.lookup import ask

    release = own_release(tf)
    nothing = "That is no name of tensorflow, keras or tf_keras. Begin it with one, or with tf."
    send_answer(answer_about(release, findings=ask(name, release)), json, markdown, nothing)
