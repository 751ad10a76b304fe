"""Read a run from a result file, or from the store."""

import json
from pathlib import Path

from harness.engine.config.releases import names_other_build
from harness.engine.results.baseline import BASELINE_FORMAT, KIND, Baseline, validated
from harness.engine.results.record import FORMAT
from harness.engine.results.records import Report
from harness.engine.results.store import Store
from harness.errors import NewerFormat, UsageError
from harness.files import MEGABYTE, read_text

MAX_BYTES = 1024 * MEGABYTE


def read_report(path: Path, *, or_baseline: bool = False) -> Report:
    try:
        data = json.loads(read_text(path, MAX_BYTES))
    except json.JSONDecodeError as error:
        raise UsageError(f"{path}:{error.lineno}: not valid JSON: {error.msg}.") from error
    except (RecursionError, ValueError) as error:
        raise UsageError(f"{path}: not a result file: {error}.") from error
    found = data.get("format") if isinstance(data, dict) else None
    is_baseline = isinstance(found, int) and data.get("kind") == KIND
    if is_baseline and not or_baseline:
        raise UsageError(f"{path} is a baseline, which only --baseline and `diff` take.")
    if not isinstance(found, int) or not (is_baseline or "run" in data):
        nor = f", nor a baseline, which has a whole `format` and the `kind` '{KIND}'"
        what = f"not a result file{nor if or_baseline else ''}"
        raise UsageError(f"{path} is {what}. `tf-harness run --json` writes one.")
    if found > (newest := BASELINE_FORMAT if is_baseline else FORMAT):
        raise NewerFormat(path, found, newest)
    if is_baseline:
        return validated(Baseline, data, str(path)).as_report(str(path))
    report = validated(Report, data, str(path))
    if unknown := {result.environment for result in report.results} - report.environments.keys():
        raise UsageError(f"{path}: the environment '{min(unknown)}' is not described.")
    return report


def is_file_name(reference: str) -> bool:
    return reference.lower().endswith(".json") or Path(reference).is_file()


def find_report(
    store: Store, reference: str, *, logs: bool = False, or_baseline: bool = False
) -> Report:
    if is_file_name(reference):
        return read_report(Path(reference), or_baseline=or_baseline)
    return store.report(store.find_run(reference), logs=logs)


def is_release(reference: str) -> bool:
    """A run's id has no dot."""
    if reference.lower() in ("latest", "nightly") or names_other_build(reference):
        return True
    return "." in reference and not is_file_name(reference)
