"""What `history` says."""

import itertools
from collections.abc import Sequence

from harness.engine.results import words
from harness.lab.history import Series, event_phrase
from harness.render.charts import chart
from harness.render.document import Block, Document, Grids, Item, Items, Line, Tone
from harness.tools.history.answer import Drift, History
from harness.tools.report.document import how_to_show


def document(history: History) -> Document:
    by_source = sorted(history.series, key=lambda series: series.source or "")
    answer: list[Block] = []
    evidence: list[Block] = []
    groups = [list(group) for _, group in itertools.groupby(by_source, lambda each: each.source)]
    for every in groups:
        source = [Line(every[0].source, is_bold=True)] if every[0].source else []
        evidence += [*source, Grids([result for series in every for result in series.results])]
        answer += [*(source if len(groups) > 1 else []), _stories(every)]
    results = [result for series in by_source for result in series.results if result.attempts]
    example = max(results, key=lambda each: each.outcome.severity, default=None)
    return Document(
        command="history",
        title=f"History of {words.listed(each.scenario for each in by_source)}",
        answer=[*answer, *map(_drift, history.drifts)],
        next_steps=[how_to_show(example)] if example else [],
        evidence=[*evidence, *map(chart, history.trends)],
    )


def _stories(every: Sequence[Series]) -> Block:
    """Cases with the same one share it."""
    stories: dict[str, list[str]] = {}
    has_several_places = len({series.place for series in every}) > 1
    for series in (each for each in every if each.events):
        first = series.stretches()[0][0]
        start = f"{words.verdict_phrase(first)} on {first.tensorflow}"
        story = "; ".join([start, *map(event_phrase, series.events)])
        where = f" ({series.place})" if has_several_places else ""
        stories.setdefault(story + where, []).append(series.case)
    if not stories:
        return Line("No outcome changes between the releases that have been run.")
    return Items([Item(", ".join(cases), [story]) for story, cases in stories.items()])


def _drift(drift: Drift) -> Line:
    seen = ", then ".join(f"{each} (last on {time[:16]})" for each, time in drift.last_seen.items())
    return Line(f"Between runs, {drift.case} on {drift.column} gave {seen}.", Tone.WARNING)
