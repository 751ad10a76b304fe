"""Turn flags into the values that a run takes, and refuse the wrong ones by name."""

import math
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from harness.cli.flags import AxisFlags, RunFlags
from harness.config.catalogue import Scenario, is_script, load_catalogue, select_scenarios
from harness.config.matrix import Axes
from harness.config.options import Options, cores, parse_size
from harness.config.scenario import parse_pattern
from harness.errors import UsageError

T = TypeVar("T")


def parsed(flag: str, parse: Callable[[str], T], text: str) -> T:
    try:
        return parse(text)
    except ValueError as error:
        raise UsageError(f"{flag}: {error}") from error


def read_axes(flags: AxisFlags, releases: Sequence[str] | None = None, flag: str = "--tf") -> Axes:
    lists = {
        name: getattr(flags, name)
        for name in ("platform", "cuda", "device", "python", "deps", "image")
    }
    given = {name: ",".join(values).split(",") for name, values in lists.items() if values}
    given |= {"tensorflow": list(releases)} if releases else {}
    given |= {"with": flags.requirements} if flags.requirements else {}
    try:
        return Axes.model_validate(given)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        flag = flag if error["loc"][0] == "tensorflow" else f"--{error['loc'][0]}"
        raise UsageError(f"{flag}: {error.get('ctx', {}).get('error', error['msg'])}") from invalid


def read_options(flags: RunFlags, *outputs: Path | None) -> Options:
    if flags.timeout is not None and not 0 < flags.timeout < math.inf:
        raise UsageError("--timeout: give a number of seconds above 0.")
    options = Options(
        backend=flags.backend,
        jobs=flags.jobs or cores(),
        timeout=flags.timeout,
        env=tuple(flags.env or ()),
        network=flags.network,
        memory=parsed("--memory", parse_size, flags.memory) if flags.memory else None,
        fresh=flags.fresh,
        repeat=flags.repeat,
        reuse=flags.reuse,
        outputs=frozenset(writable(path).resolve() for path in outputs if path),
    )
    options.variables  # noqa: B018 - refuses a bad --env before anything runs.
    return options


def read_targets(targets: Sequence[str] | None, flags: RunFlags) -> list[Scenario]:
    match = None if flags.match is None else parsed("--match", parse_pattern, flags.match)
    only_scripts = targets and all(map(is_script, targets))
    catalogue = {} if only_scripts else load_catalogue(flags.scenarios)
    return select_scenarios(targets or [], catalogue, match)


def writable(path: Path) -> Path:
    """Find out before the work, not after it, that its result has nowhere to go."""
    if path.is_dir():
        raise UsageError(f"{path} is a folder. Name a file to write.")
    existing = next(place for place in (path, *path.absolute().parents) if os.path.exists(place))
    if (existing != path and not existing.is_dir()) or not os.access(existing, os.W_OK):
        raise UsageError(f"{path} cannot be written.")
    return path
