"""Triage one report or a folder of them: read each, run them together, and then judge each."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

from harness.engine.config.options import BackendChoice, Request
from harness.engine.planning.request import read_options
from harness.engine.running.observer import Observer
from harness.engine.running.session import Session, open_session
from harness.errors import Fault, UsageError
from harness.tools.triage import github
from harness.tools.triage.answer import Triage, TriagedFolder, TriageVerdict, Understood
from harness.tools.triage.bug_report import read_report, reports_in
from harness.tools.triage.inquiry import Inquiry
from harness.tools.triage.reproducer import (
    Prepared,
    Question,
    contained,
    name_for,
    prepare_report,
    repeat_command,
    without_code,
)


def triage_report(
    source: str, request: Request, question: Question, observer: Observer | None
) -> Triage:
    (answer,) = triage_all(read_all([source], request, question), question, observer or Observer())
    return answer.model_copy(update={"command": repeat_command(source, request, question)})


def triage_reports(
    folder: str, request: Request, question: Question, observer: Observer | None
) -> TriagedFolder:
    cases = read_all(reports_in(Path(folder)), request, question)
    answers = triage_all(cases, question, observer or Observer())
    return TriagedFolder(reports=tuple(answers), command=repeat_command(folder, request, question))


def understood(source: str, request: Request, question: Question) -> dict[str, Understood | Triage]:
    """For `--dry-run`: by report, what would run, or the answer that needs no run."""
    names = list(map(str, reports_in(Path(source)))) if Path(source).is_dir() else [source]
    return {
        name: case if isinstance(case, Triage) else case.understood
        for name, case in zip(names, read_all(names, request, question), strict=True)
    }


def read_all(
    sources: Sequence[str | Path], request: Request, question: Question
) -> list[Prepared | Triage]:
    """Among several, one that cannot be read gets an answer and does not stop the others."""
    request, names = contained(request), set[str]()
    read_options(request)

    def read(source: str) -> Prepared | Triage:
        try:
            report = read_report(source, question.code)
        except UsageError as error:
            if len(sources) == 1:
                raise
            return Triage(source=source, verdict=TriageVerdict.CANNOT_VERIFY, reason=str(error))
        report.source = github.public(source)
        if not report.cells:
            return without_code(report)
        case = prepare_report(report, name_for(report, names), request, question.symptom)
        return dataclasses.replace(case, is_alone=len(sources) == 1)

    return [read(str(source)) for source in sources]


def triage_all(
    cases: Sequence[Prepared | Triage], question: Question, observer: Observer
) -> list[Triage]:
    runnable = [case for case in cases if isinstance(case, Prepared)]
    if not runnable:
        return [case for case in cases if isinstance(case, Triage)]
    with open_session(runnable[0].checked.asked, observer) as session:
        _check_engine(session)
        inquiries = [Inquiry(case, question, session) for case in runnable]
        firsts = {each.lab: each.first_columns for each in inquiries}
        releases = sorted({column.version for each in firsts.values() for column in each})
        observer.note(f"Running on {', '.join(map(str, releases))}.")
        inquiries[0].lab.begin(firsts)
        answers = []
        for inquiry in inquiries:
            answers.append(inquiry.answer())
            if len(cases) > 1:
                observer.note(f"{answers[-1].source}: {answers[-1].verdict}")
    found = iter(answers)
    return [case if isinstance(case, Triage) else next(found) for case in cases]


def _check_engine(session: Session) -> None:
    try:
        session.site.platform  # noqa: B018 - the first thing that asks the engine.
    except Fault as fault:
        if session.options.backend is BackendChoice.LOCAL:
            raise
        raise UsageError(
            f"A report's code is a stranger's, so it runs in a container. {fault} "
            "To run it as yourself, read it first with --dry-run, and then add --backend local."
        ) from fault
