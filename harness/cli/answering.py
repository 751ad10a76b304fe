"""What `explain` and `api` share: the user's release, and the sending of an answer."""

from pathlib import Path

import typer
from packaging.version import Version

from harness.cli.sending import console_beside, emit, emit_json
from harness.engine.config.releases import typed_release
from harness.errors import Exit, UsageError
from harness.logs import one_line
from harness.render.explanation import answer_markdown, print_answer
from harness.tools.explain.answer import Explanation


def own_release(text: str | None) -> Version | None:
    if text is None:
        return None
    release = None if any(mark in text for mark in ("..", ",", "<", ">")) else typed_release(text)
    if release is None:
        problem = f"'{one_line(text, 80)}' is not one release. Write it as 2.16.1 or 2.16."
        raise UsageError(f"--tf: {problem}")
    return release


def send_answer(
    answer: Explanation, json: Path | None, markdown: Path | None, nothing: str | None = None
) -> None:
    """`nothing` is what to say in place of an empty answer."""
    is_answered = bool(answer.matches or answer.findings)
    emit_json(json, answer)
    if markdown:
        emit(markdown, answer_markdown(answer, nothing))
    print_answer(console_beside(json, markdown), answer, nothing)
    raise typer.Exit(Exit.OK if is_answered else Exit.NO_ANSWER)
