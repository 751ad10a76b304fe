"""Remember a health check that passed, while its environment, backend and machine are the same."""

import contextlib
from pathlib import Path

from harness import places
from harness.engine.backends.protocol import Setting
from harness.engine.config.credentials import secrets_among
from harness.engine.config.options import Options
from harness.engine.config.platforms import Device
from harness.engine.environments.lock import Lock
from harness.engine.judging.observation import Ending
from harness.engine.planning.jobs import HEALTH_CHECK
from harness.engine.planning.plan import Placement
from harness.engine.results.record import Record
from harness.engine.running.tasks import key_for
from harness.files import write_text

_OF_LOADING = ("ImportError", "ModuleNotFoundError", "OSError")


class PassedCheck(Record):
    usual_warnings: frozenset[str]
    commit: str | None


def file_for(lock: Lock, placement: Placement, setting: Setting, options: Options) -> Path | None:
    """None where the key cannot hold all that the check depends on, or would hold a secret."""
    column = placement.column
    if column.device is Device.GPU or column.as_is or not setting.machine:
        return None
    if options.secrets or secrets_among(column.variables) or options.network:
        return None
    check = (HEALTH_CHECK.files / HEALTH_CHECK.script).read_bytes()
    key = key_for((check, options.env, options.memory), lock, placement, setting)
    return places.cache() / "health" / key


def recall(file: Path) -> PassedCheck | None:
    try:
        return PassedCheck.model_validate_json(file.read_bytes())
    except (OSError, ValueError):
        return None


def keep(file: Path, check: PassedCheck | None) -> None:
    """None forgets it. A cache that cannot be written costs only time."""
    with contextlib.suppress(OSError):
        if check:
            write_text(file, check.model_dump_json())
        else:
            file.unlink()


def casts_doubt(ending: Ending) -> bool:
    """Whether a case ended as it would if the machine had changed under the environment."""
    return bool(ending.cause) and ending.exception in (None, *_OF_LOADING)
