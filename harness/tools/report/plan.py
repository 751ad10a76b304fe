"""What a run would do, and what `prepare` has made ready for one."""

import json

from harness.engine.planning.plan import Plan, PlannedEnvironment, Readiness
from harness.engine.results.record import FORMAT
from harness.engine.results.words import count
from harness.logs import one_line
from harness.render.document import Document, Line, Table


def plan_document(plan: Plan, *, prepared: bool = False) -> Document:
    rows = [
        (each.environment, each.device, count(each.cells, "cell"), _state(each))
        for each in plan.environments
    ]
    heading = ("Environment", "Device", "Cells", "State")
    return Document(
        command="prepare",
        answer=[Line(_totals(plan, prepared=prepared))],
        evidence=[Table(heading, rows)],
    )


def plan_json(plan: Plan) -> str:
    environments = [each.model_dump(mode="json") for each in plan.environments]
    return json.dumps({"format": FORMAT, "environments": environments}, indent=1) + "\n"


def _state(each: PlannedEnvironment) -> str:
    if each.can_run:
        return f"{each.backend}, {each.state}"
    return f"{each.state}: {one_line(each.reason or '', 2000)}"


def _totals(plan: Plan, *, prepared: bool) -> str:
    runnable = [each for each in plan.environments if each.can_run]
    cells = f"{sum(each.cells for each in runnable)} of {count(len(plan.cells), 'cell')}"
    if not prepared:
        return f"{cells} would run."
    ready = count(len({each.environment for each in runnable}), "environment")
    failed = {each.environment for each in plan.environments if each.state is Readiness.ERROR}
    lacking = f" {count(len(failed), 'environment')} could not be prepared." if failed else ""
    return f"{ready} ready: {cells} can now run with no network.{lacking}"
