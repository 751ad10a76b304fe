"""What a run would do, and what `prepare` has made ready for one."""

import json

from rich.console import Console

from harness.engine.planning.plan import Plan, PlannedEnvironment, Readiness
from harness.engine.results.record import FORMAT
from harness.engine.results.words import count
from harness.logs import one_line


def print_plan(out: Console, plan: Plan, *, prepared: bool = False) -> None:
    width = max(len(each.environment) for each in plan.environments)
    for each in plan.environments:
        cells = count(each.cells, "cell")
        out.print(f"{each.environment:<{width}}  {each.device}  {cells:>9}  {state(each)}")
    out.print(totals(plan, prepared=prepared))


def plan_json(plan: Plan) -> str:
    environments = [each.model_dump(mode="json") for each in plan.environments]
    return json.dumps({"format": FORMAT, "environments": environments}, indent=1) + "\n"


def state(each: PlannedEnvironment) -> str:
    if each.can_run:
        return f"{each.backend}, {each.state}"
    return f"{each.state}: {one_line(each.reason or '', 2000)}"


def totals(plan: Plan, *, prepared: bool) -> str:
    runnable = [each for each in plan.environments if each.can_run]
    cells = f"{sum(each.cells for each in runnable)} of {count(len(plan.cells), 'cell')}"
    if not prepared:
        return f"{cells} would run."
    ready = count(len({each.environment for each in runnable}), "environment")
    failed = {each.environment for each in plan.environments if each.state is Readiness.ERROR}
    lacking = f" {count(len(failed), 'environment')} could not be prepared." if failed else ""
    return f"{ready} ready: {cells} can now run with no network.{lacking}"
