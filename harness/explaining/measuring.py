"""Run a new scenario, and write what happened into it as symptoms and expectations."""

from collections.abc import Sequence

from harness import interrupts
from harness.config.catalogue import load_scenario
from harness.config.drafts import Draft
from harness.config.matrix import Entry
from harness.explaining.wording import symptoms_seen
from harness.files import write_text
from harness.results.accepting import revisions
from harness.results.records import Result
from harness.running.runner import Runner


def measure(draft: Draft, entries: Sequence[Entry], runner: Runner) -> Sequence[Result]:
    """Symptoms that are worded from one run are checked by a second, which is the one kept."""
    slots = runner.slots([entry.model_copy(update={"scenarios": ()}) for entry in entries])

    def run() -> Sequence[Result]:
        finished = runner.run(runner.cells(slots, [load_scenario(draft.file)]))
        interrupts.check()
        return runner.store.report(finished, logs=True).results

    results = run()
    if not load_scenario(draft.file).symptoms and (seen := symptoms_seen(results)):
        draft.write(seen)
        results = run()
    for revision in revisions(results, [load_scenario(draft.file)]):
        write_text(revision.file, revision.after)
    return results
