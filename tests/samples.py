"""Records for tests of what comes after a run."""

from harness.engine.results.records import Attempt, EnvironmentRecord, Report, Result, Run


def result(outcome="pass", tensorflow="2.16.1", case="case", log=None, **more):
    fields = {
        "scenario": "scenario",
        "case": case,
        "role": "reproduction",
        "environment": f"{tensorflow}-linux-x86_64",
        "tensorflow": tensorflow,
        "platform": "linux-x86_64",
        "device": "cpu",
        "outcome": outcome,
        "logs": [] if log is None else [Attempt(outcome=outcome, log=log)],
    }
    return Result.model_validate(fields | more)


def report(*results, id="20260101-000000-aaaa", packages=None, **run):
    started = f"{id[:4]}-{id[4:6]}-{id[6:8]}T00:00:00+00:00"
    record = EnvironmentRecord(python="3.11.9", packages=packages or {})
    return Report(
        run=Run(id=id, started=started, finished=started, harness="0", **run),
        environments={each.environment: record for each in results},
        results=results,
    )
