"""What is known of each release that an upgrade has tried, and the search among them."""

import dataclasses
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from packaging.requirements import Requirement
from packaging.version import Version

from harness.engine.config.column import Column
from harness.engine.environments import tags
from harness.engine.environments.lock import INTERPRETER, TENSORFLOW, Lock
from harness.engine.environments.releases import COMPANIONS
from harness.engine.results import amounts
from harness.engine.results.measured import Comparison, Shift
from harness.engine.results.records import Result
from harness.lab import search
from harness.lab.comparator import Contrast
from harness.lab.lab import Lab, Observed
from harness.lab.search import Boundary
from harness.outcomes import Outcome
from harness.tools.blame.search import Packages, Swaps
from harness.tools.upgrade.breaks import Break, Breaks, Standard, samples, too_much, why_unjudged

KERAS_3 = Version("2.16.0.dev0")
"""From here on TensorFlow brings Keras 3."""
BOUND = {TENSORFLOW, INTERPRETER, "keras", "ml-dtypes", "protobuf", *COMPANIONS}
"""Each release needs its own of these, so a mix with an older one fails for that reason."""


@dataclass(eq=False)
class Trial:
    seen: Observed
    """The whole run if there was one, and otherwise the last."""
    change: str
    """How it differs from the plain release."""
    contrasts: Sequence[Contrast] = ()
    """With the start, of its whole run."""
    breaks: Breaks = field(default_factory=dict)
    asked: set[str] = field(default_factory=set)
    is_whole: bool = False
    unjudged: str | None = None
    """Why some tests have no result."""
    measured: dict[str, list[Comparison]] = field(default_factory=dict)
    """By command, against the start. Only one on which every test passes is measured."""

    @property
    def version(self) -> Version:
        return self.seen.column.version

    @property
    def label(self) -> str:
        return f"{self.version} {self.change}".strip()

    @property
    def is_clean(self) -> bool:
        return not (self.breaks or self.unjudged)

    @property
    def doubts(self) -> list[str]:
        """Numbers that could not be compared. They stop no search, and keep the answer open."""
        return [
            f"{each.sides[0].case}: {why}"
            for each in self.contrasts
            for why in (*each.numbers.doubts, *(s.reason for s in each.sides if _is_spoilt(s)))
        ]

    def shows(self, cause: Mapping[str, Break]) -> bool | None:
        """None means that it cannot be told from what has run."""
        if any(each.is_like(self.breaks.get(name)) for name, each in cause.items()):
            return True
        if not self.measured and any(each.is_measured for each in cause.values()):
            return None
        return False if self.has_run(cause) and not self.unjudged else None

    def has_run(self, names: Collection[str]) -> bool:
        return self.is_whole or self.asked.issuperset(names)


class Trials:
    def __init__(self, lab: Lab, standard: Standard) -> None:
        self.standard = standard
        self.known: dict[Column, Trial] = {}
        self.flaky: dict[str, str] = {}
        """The tests that failed and then passed in one environment, with its label."""
        self.lab = lab
        # Nearly every release adds a warning, so those are listed and block nothing.
        self._by = dataclasses.replace(lab.comparator, quantities=(), warnings=False)
        self._notify = lab.session.observer.note
        self._confirmed: set[str] = set()
        self._need_the_others: set[str] = set()

    def whole(self, columns: Sequence[Column], change: str = "") -> list[Trial]:
        new = [each for each in columns if not (each in self.known and self.known[each].is_whole)]
        for seen in self.lab.observe(new):
            self.take(seen, change)
        return [self.known[column] for column in columns]

    def take(self, seen: Observed, change: str = "") -> Trial:
        """A whole run."""
        trial = self.known[seen.column] = Trial(seen, change, is_whole=True)
        trial.contrasts = self._learn(trial, seen)
        self._tell(trial, self.standard.kept.keys() | trial.breaks)
        if not any(each.is_certain for each in trial.breaks.values()):
            self.confirm(trial)  # Otherwise it can wait, since the release is unsafe in any case.
        self._measure(trial)
        return trial

    def _measure(self, trial: Trial) -> None:
        """What already fails at the start is left out, since it may fail sooner or later."""
        standard, column = self.standard, trial.seen.column
        is_due = trial.is_clean and not trial.measured and column != standard.start.column
        if not (is_due and self.lab.comparator.quantities):
            return
        only = standard.kept.values() if standard.set_aside else ()
        before, after = self.lab.in_turns([standard.start.column, column], only)
        for contrast in self.lab.compare(before, after, self.lab.comparator, settle=False):
            row = contrast.sides[-1]
            if contrast.measured:
                trial.measured[row.case] = list(contrast.measured)
            elif row.test is None:
                trial.unjudged = f"{row.case} did not end well while it was measured"
            for each in (each for each in contrast.measured if each.judged):
                self._notify(f"  {trial.label}: {amounts.sentence(each)}")
                if each.shift is Shift.WORSE:
                    name = f"{amounts.title(each.quantity)} of {row.case}"
                    trial.breaks[name] = too_much(row, each)
                elif each.shift is Shift.UNKNOWN:
                    trial.unjudged = amounts.sentence(each)

    def some(
        self, columns: Sequence[Column], watched: Mapping[str, Break], change: str = ""
    ) -> list[Trial]:
        """With those tests alone, if they fail alone."""
        if any(each.is_of_whole or n in self._need_the_others for n, each in watched.items()):
            return self.whole(columns, change)
        only = {name: each.row for name, each in watched.items()}
        new = [c for c in columns if not (c in self.known and self.known[c].has_run(watched))]
        for seen in self.lab.observe(new, only.values()):
            trial = self.known.setdefault(seen.column, Trial(seen, change))
            trial.asked.update(only)
            self._learn(trial, seen, only)
            self._tell(trial, set(only), ", of those that fail elsewhere")
        return [self.known[column] for column in columns]

    def _learn(
        self, trial: Trial, seen: Observed, only: Mapping[str, Result] | None = None
    ) -> Sequence[Contrast]:
        start = self.standard.start
        contrasts = () if seen.refusal else self.lab.compare(start, seen, self._by)
        breaks = self.standard.breaks(seen, contrasts, only)
        trial.breaks |= {name: each for name, each in breaks.items() if name not in self.flaky}
        trial.unjudged = trial.unjudged or next(why_unjudged(seen, start), None)
        return contrasts

    def confirm(self, trial: Trial) -> None:
        """One failure of a flaky test must not be blamed on a release."""
        doubted = {
            name: each
            for name, each in trial.breaks.items()
            if each.may_be_chance and name not in self._confirmed
        }
        alone = {name: each for name, each in doubted.items() if not each.row.is_session}
        repeated = self._fail_again(trial, alone, alone=True) if alone else set()
        if rest := {name: each for name, each in doubted.items() if name not in repeated}:
            with_others = self._fail_again(trial, rest, alone=False)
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
        if doubted and trial.is_whole:
            self._measure(trial)

    def _fail_again(self, trial: Trial, doubted: Breaks, *, alone: bool) -> set[str]:
        """Those that are worse every time. With no verdict, the first result stands."""
        only = [each.row for each in doubted.values()] if alone else ()
        again = self.lab.again(trial.seen.column, only)
        return doubted.keys() & {
            each.sides[0].case
            for each in self.lab.compare(self.standard.start, again, self._by)
            if (self.standard.is_worse(each) or each.is_gap) and not _sometimes_passes(each.after)
        }

    def _tell(self, trial: Trial, tests: set[str], which: str = "") -> None:
        share = f"{len(tests - trial.breaks.keys())} of {len(tests)} pass{which}"
        self._notify(f"  {trial.label}: {trial.seen.refusal or trial.unjudged or share}")


def _is_spoilt(row: Result) -> bool:
    """It ended well, and then a repeat had no verdict."""
    return row.outcome is Outcome.ERROR and any(each.has_ended_well for each in row.counts)


def _sometimes_passes(row: Result | None) -> bool:
    """And is not flaky only in that it fails in several ways."""
    return row is not None and row.flaky and any(each.has_ended_well for each in row.counts)


def steps_between(start: Version, target: Version, published: Sequence[Version]) -> list[Version]:
    """The ends, and the newest patch of each minor between them."""
    patches = {each.release[:2]: each for each in sorted(published) if start < each < target}
    patches.pop(target.release[:2], None)
    return sorted({start, *patches.values(), target})


def concerns_keras(broken: Break) -> bool:
    """Numbers say nothing of where they come from, and Keras 3 has moved the most."""
    return bool(broken.moved) or "keras" in f"{broken.package} {broken.message}".lower()


@dataclass
class ReleaseSearch:
    trials: Trials
    versions: Sequence[Version]
    """The first and the last have been run whole."""
    column: Callable[[Version], Column]
    _watched: Breaks = field(default_factory=dict)

    def trial(self, version: Version) -> Trial | None:
        return self.trials.known.get(self.column(version))

    def highest_safe(self) -> Trial:
        """A project may break, recover and break again, so each step down follows one failure."""
        version, too_noisy = self.versions[-1], 0
        (trial,) = self.trials.whole([self.column(version)])
        while version > self.versions[0] and not (trial.is_whole and trial.is_clean):
            if trial.breaks:
                certain = {name: each for name, each in trial.breaks.items() if each.is_certain}
                self._watched |= samples(trial.breaks)
                version = self.edge(version, certain or trial.breaks).before
            elif trial.unjudged:
                # Noise that has spent two budgets would spend one on every release below.
                too_noisy += bool(trial.measured)
                version = self.versions[self.versions.index(version) - 1 if too_noisy < 2 else 0]
            trial = self._examined(version)
        return trial

    def edge(self, version: Version, breaks: Mapping[str, Break]) -> Boundary[Version]:
        """Where the first of these began, all of which `version` shows."""
        cause = samples(breaks)
        self._watched |= cause  # One run of a release then answers for every cause.
        span = self._narrowed(version, cause)
        likely = [span[at : at + 2] for at in range(len(span) - 1) if span[at] < KERAS_3]
        if likely and likely[-1][1] >= KERAS_3 and any(map(concerns_keras, cause.values())):
            self.trials.some(list(map(self.column, likely[-1])), self._watched)
            span = self._narrowed(version, cause)

        def shows(each: Version) -> bool | None:
            if each in (span[0], span[-1]):
                return each == span[-1]
            return self.trials.some([self.column(each)], self._watched)[0].shows(cause)

        return search.between(span, shows)[-1]

    def culprits(self, cause: Breaks, edge: Boundary[Version]) -> Packages:
        """Where it began, with the last release's packages. If it stays, it is the release's."""
        before, after = self.trial(edge.before), self.trial(edge.after)
        if not (before and after) or not before.breaks.keys().isdisjoint(cause):
            return ()
        old, new, watched = before.seen.lock, after.seen.lock, samples(cause)
        if not (old and new) or tags.minor_of(old.python) != tags.minor_of(new.python):
            return ()
        swaps = Swaps(self.trials.lab.session.locks, after.seen.column, before.seen.column)

        def tried(mix: Column, units: Packages) -> Trial:
            names = ", ".join(units) if len(units) <= 3 else f"{len(units)} packages"
            return self.trials.some([mix], watched, f"with {names} as on {edge.before}")[0]

        def mends(mix: Column, units: Packages) -> bool:
            trial = tried(mix, units)
            return not trial.unjudged and trial.breaks.keys().isdisjoint(watched)

        loose = tuple(each for each in swaps.differences if each in old.versions.keys() - BOUND)
        if not loose or tried(whole := swaps.column(swaps.lock_with(loose)), loose).shows(watched):
            return (TENSORFLOW,)
        suspect = next(iter(watched.values())).package or ""
        own = {Requirement(line).name for line in after.seen.column.all_requirements} | {"numpy"}
        return swaps.culprits(mends, loose, [{suspect}, own]) if mends(whole, loose) else ()

    def last_good(self, name: str) -> Lock | None:
        """Of the highest release on which that test was seen to pass."""
        for trial in filter(None, map(self.trial, reversed(self.versions))):
            if trial.has_run([name]) and name not in trial.breaks and not trial.unjudged:
                return trial.seen.lock
        return None

    def _examined(self, version: Version) -> Trial:
        """Whole, unless the tests that have run there already rule it out."""
        trial = self.trial(version)
        if trial and not any(each.is_certain for each in trial.breaks.values()):
            self.trials.confirm(trial)
        if trial and not trial.is_clean:
            return trial
        return self.trials.whole([self.column(version)])[0]

    def _narrowed(self, version: Version, cause: Breaks) -> Sequence[Version]:
        """From the nearest release known to lack the cause, to the first known to show it."""
        high = self.versions.index(version)
        for at in range(high - 1, 0, -1):
            trial = self.trial(self.versions[at])
            if (state := trial.shows(cause) if trial else None) is False:
                return self.versions[at : high + 1]
            high = at if state else high
        return self.versions[: high + 1]
