"""The pages of `upgrade` and `triage`, in the words of their other reports."""

from pathlib import Path

from packaging.version import Version

from harness.render import triage, upgrade
from harness.render.page.rendering import rendered
from harness.tools.triage.answer import Triage, TriagedFolder
from harness.tools.upgrade.answer import Upgrade


def upgrade_page(answer: Upgrade, written: Path | None = None) -> str:
    tried = {each.tensorflow: each for each in answer.releases}
    along = {each: tried.get(each) for each in sorted([*tried, *answer.not_run], key=Version)}
    return rendered("upgrade.html", answer=answer, along=along, written=written, told=upgrade)


def triage_page(answer: Triage | TriagedFolder, command: str) -> str:
    return rendered(
        "triage.html",
        triages=[answer] if isinstance(answer, Triage) else answer.reports,
        is_folder=isinstance(answer, TriagedFolder),
        command=command,
        told=triage,
        map=map,
    )
