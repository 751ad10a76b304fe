"""What is known of each column that an upgrade has tried. No test is run twice to learn it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from harness.engine.config.column import Column
from harness.engine.results import amounts
from harness.engine.results.measured import Comparison, Shift
from harness.engine.results.records import Result
from harness.lab.probes import CONFIRMATIONS
from harness.tools.upgrade.breaks import Break, Breaks, Standard, too_much, why_unjudged
from harness.tools.upgrade.runs import Ran, Runner


@dataclass(eq=False)
class Trial:
    ran: Ran
    """The whole run if there was one, and otherwise the last."""
    label: str
    breaks: Breaks = field(default_factory=dict)
    asked: set[str] = field(default_factory=set)
    is_whole: bool = False
    unjudged: str | None = None
    """Why some tests have no result."""
    measured: dict[str, list[Comparison]] = field(default_factory=dict)
    """By command, against the start. Only one on which every test passes is measured."""

    @property
    def is_clean(self) -> bool:
        return not (self.breaks or self.unjudged)

    def shows(self, cause: Mapping[str, Break]) -> bool | None:
        """None means that it cannot be told from what has run."""
        if any(each.is_like(self.breaks.get(name)) for name, each in cause.items()):
            return True
        if not self.measured and any(each.is_measured for each in cause.values()):
            return None
        has_run = self.is_whole or self.asked >= cause.keys()
        return False if has_run and not self.unjudged else None


class Trials:
    def __init__(self, runner: Runner, standard: Standard, notify: Callable[[str], None]) -> None:
        self.standard = standard
        self.known: dict[Column, Trial] = {}
        self.flaky: dict[str, str] = {}
        """The tests that failed and then passed in one environment, with its label."""
        self._runner = runner
        self._notify = notify
        self._confirmed: set[str] = set()
        self._need_the_others: set[str] = set()

    def whole(self, columns: Sequence[Column], label: str = "") -> list[Trial]:
        """`label` says how they differ from the plain release."""
        new = [each for each in columns if not (each in self.known and self.known[each].is_whole)]
        for ran in self._runner.run(new):
            self.take(ran, label)
        return [self.known[column] for column in columns]

    def take(self, ran: Ran, label: str = "") -> Trial:
        """A whole run."""
        trial = self.known[ran.column] = Trial(ran, _label(ran.column, label), is_whole=True)
        self._learn(trial, ran, self.standard.breaks(ran))
        self._tell(trial, len(self.standard.kept.keys() | trial.breaks), len(trial.breaks))
        if not any(each.is_certain for each in trial.breaks.values()):
            self.confirm(trial)  # Otherwise it can wait, since the release is unsafe in any case.
        if trial.is_clean and not trial.measured:
            self._measure(trial)
        return trial

    def _measure(self, trial: Trial) -> None:
        """What already fails at the start is left out, since it may fail sooner or later."""
        standard = self.standard
        only = standard.kept.values() if standard.set_aside else ()
        for row, each in self._runner.measure(standard.start, trial.ran, only):
            trial.measured.setdefault(row.case, []).append(each)
            if each.judged:
                self._notify(f"  {trial.label}: {amounts.sentence(each)}")
            if each.judged and each.shift is Shift.WORSE:
                trial.breaks[f"{amounts.title(each.quantity)} of {row.case}"] = too_much(row, each)
            elif each.judged and each.shift is Shift.UNKNOWN:
                trial.unjudged = amounts.sentence(each)

    def some(
        self, columns: Sequence[Column], watched: Mapping[str, Break], label: str = ""
    ) -> list[Trial]:
        """With those tests alone, if they fail alone."""
        if any(each.is_of_whole or n in self._need_the_others for n, each in watched.items()):
            return self.whole(columns, label)
        only = {name: each.row for name, each in watched.items()}
        new = [column for column in columns if not self._has_run(column, watched)]
        for ran in self._runner.run(new, only.values()):
            trial = self.known.setdefault(ran.column, Trial(ran, _label(ran.column, label)))
            trial.asked.update(only)
            self._learn(trial, ran, self.standard.breaks(ran, only))
            self._tell(trial, len(only), len(trial.breaks.keys() & only.keys()), some=True)
        return [self.known[column] for column in columns]

    def _has_run(self, column: Column, watched: Mapping[str, Break]) -> bool:
        trial = self.known.get(column)
        return trial is not None and (trial.is_whole or trial.asked >= watched.keys())

    def _learn(self, trial: Trial, ran: Ran, breaks: Breaks) -> None:
        trial.breaks |= {name: each for name, each in breaks.items() if name not in self.flaky}
        trial.unjudged = trial.unjudged or next(why_unjudged(ran, self.standard.start), None)

    def confirm(self, trial: Trial) -> None:
        """One failure of a flaky test must not be blamed on a release."""
        doubted = {
            name: each
            for name, each in trial.breaks.items()
            if each.may_be_chance and name not in self._confirmed
        }
        alone = {name: each for name, each in doubted.items() if not each.row.is_session}
        repeated = self._fail_again(trial, alone, is_whole=False) if alone else set()
        if rest := {name: each for name, each in doubted.items() if name not in repeated}:
            with_others = self._fail_again(trial, rest, is_whole=True)
            self._need_the_others |= with_others
            repeated |= with_others
            for each in self.known.values():
                each.asked -= with_others  # That they passed alone shows nothing.
        self._confirmed |= repeated
        for name in (name for name in doubted if name not in repeated):
            self._notify(f"  {trial.label}: {name} does not fail every time")
            self.flaky[name] = trial.label
            for each in self.known.values():
                each.breaks.pop(name, None)
        if doubted and trial.is_whole and trial.is_clean and not trial.measured:
            self._measure(trial)

    def _fail_again(self, trial: Trial, doubted: Breaks, *, is_whole: bool) -> set[str]:
        """A run that could not be judged leaves the first failure standing."""
        only = {name: each.row for name, each in doubted.items()}
        (ran,) = self._runner.run(
            [trial.ran.column], () if is_whole else only.values(), CONFIRMATIONS
        )
        if any(why_unjudged(ran, self.standard.start)):
            return set(doubted)
        again = self.standard.breaks(ran, only)
        return {name for name, each in again.items() if not _sometimes_passes(each.row)}

    def _tell(self, trial: Trial, tests: int, broken: int, *, some: bool = False) -> None:
        said = f"{tests - broken} of {tests} pass" + (
            ", of those that fail elsewhere" if some else ""
        )
        if trial.ran.refusal or trial.unjudged:
            said = str(trial.ran.refusal or trial.unjudged)
        self._notify(f"  {trial.label}: {said}")


def _sometimes_passes(row: Result) -> bool:
    """And is not flaky only in that it fails in several ways."""
    return row.flaky and any(outcome.has_ended_well for outcome in row.counts)


def _label(column: Column, how: str) -> str:
    return f"{column.version} {how}".strip()
