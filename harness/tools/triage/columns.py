"""Where a report's code runs: on its own release, or the nearest that can be had, and on others."""

import contextlib
import dataclasses
import datetime

from packaging.version import Version

from harness.engine.config.column import Column
from harness.engine.config.releases import Exact
from harness.engine.environments.index import Index
from harness.engine.environments.releases import find_build, pin, published_versions
from harness.engine.planning.planner import Planner
from harness.errors import Unavailable, UsageError
from harness.tools.triage.reproducer import Prepared


class ReportColumns:
    def __init__(self, case: Prepared, planner: Planner, index: Index) -> None:
        self._template, *others = planner.columns("latest")
        if others:
            raise UsageError("A report is tried in one place. Give each axis one value.")
        self._case, self._index = case, index
        self._python = case.understood.python
        self.published = published_versions(self._template, index, nightly=False)
        self.notes: list[str] = []
        self.version, self.is_its_own = self._choose_release()
        """The release that stands for the report's, and whether it is that one."""
        self.reported = self.of(self.version)
        self.newest = self.of(self.published[-1])

    @property
    def nightly(self) -> Column:
        return self.of(self._newest_nightly)

    def of(self, version: Version) -> Column:
        """On the reporter's Python where it can be. Their pins give way only on other releases."""
        project = self._template.project and dataclasses.replace(
            self._template.project,
            wheels_only=True,
            movable=version != self.version,
            written_for=str(self.version),
        )
        cuda = self._template.cuda and "tested"
        usual = dataclasses.replace(
            self._template, release=Exact(version), python=None, project=project, cuda=cuda
        )
        theirs = dataclasses.replace(usual, python=self._python)
        return pin(theirs if self._exists(theirs) else usual, self._index)[0]

    def alternatives(self) -> list[Column]:
        """What else the reporter may have had, for a symptom that `reported` lacks."""
        wanted = self._case.release
        filed = self._case.report.filed
        if wanted and not self.is_its_own:  # A nightly lies between two releases.
            earlier = [each for each in self.published if each < wanted]
            return [self.of(each) for each in earlier[-1:]]
        patches = self._patches_of(wanted)[:-1] if wanted and len(wanted.release) == 2 else []
        columns = [self.of(each) for each in patches[:1]]
        if (wanted or filed) and not self._case.checked.axes["deps"]:
            day = filed.isoformat() if filed else "latest"  # Their Keras may be as new as that.
            columns.append(dataclasses.replace(self.reported, deps=day))
        return columns

    @property
    def _newest_nightly(self) -> Version:
        return published_versions(self._template, self._index, nightly=True)[-1]

    def _choose_release(self) -> tuple[Version, bool]:
        wanted, newest = self._case.release, self.published[-1]
        if wanted is None:
            version = (
                self._newest_nightly if self._case.report.is_of_nightly else self._of_its_day()
            )
            self.notes.append(f"it names no version, so {version} was taken; --tf gives one")
            return version, False
        if len(wanted.release) == 2 and not wanted.is_prerelease and self._patches_of(wanted):
            return self._patches_of(wanted)[-1], True
        if self._exists(dataclasses.replace(self._template, release=Exact(wanted), python=None)):
            return wanted, True
        version = next((each for each in self.published if each > wanted), newest)
        self.notes.append(f"{wanted} cannot be had from the package index, so {version} was taken")
        return version, version in self._patches_of(wanted) and not wanted.is_prerelease

    def _of_its_day(self) -> Version:
        """The newest release when the report was filed, if that is known."""
        filed = self._case.report.filed or datetime.date.max
        wheels = self._index.wheels("tensorflow")
        out = {
            each.version for each in wheels if not each.uploaded or each.uploaded.date() <= filed
        }
        return max(out.intersection(self.published), default=self.published[0])

    def _patches_of(self, version: Version) -> list[Version]:
        return [each for each in self.published if each.release[:2] == version.release[:2]]

    def _exists(self, column: Column) -> bool:
        with contextlib.suppress(UsageError, Unavailable):
            return bool(find_build(column, self._index))
        return False
