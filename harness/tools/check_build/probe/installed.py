"""Install a wheel as an environment like any other, and run the probe there as a case."""

from collections.abc import Callable, Mapping
from pathlib import Path

from harness.engine.backends.choice import Backends
from harness.engine.backends.protocol import Launch, environment_for
from harness.engine.config.column import Recipe
from harness.engine.config.options import BackendChoice
from harness.engine.config.platforms import Platform
from harness.engine.config.releases import parse_releases
from harness.engine.config.scenario import Need
from harness.engine.environments.cache import ensure_environment
from harness.engine.environments.index import Index
from harness.engine.environments.locks import Locks
from harness.engine.environments.pythons import executable
from harness.engine.environments.scratch import Scratch
from harness.engine.planning.jobs import Job
from harness.engine.sites.batch import run_batch
from harness.engine.sites.machine import service_obstacle
from harness.errors import Unavailable
from harness.tools.check_build.probe import session
from harness.tools.check_build.probe.transcript import Transcript, last_words, parse_steps


class InstalledWheel:
    def __init__(
        self,
        wheel: Path,
        platform: Platform | None,
        choice: BackendChoice,
        scratch: Scratch,
        notify: Callable[[str], None],
    ) -> None:
        if platform is None:
            raise Unavailable("it is for a platform that the harness does not run")
        try:
            recipe = Recipe(parse_releases(str(wheel))[0], platform)
        except ValueError:
            raise Unavailable("it cannot be installed under this file name") from None
        self._scratch = scratch
        self._backend = Backends(choice, notify).for_recipe(recipe)
        notify(f"Installing {wheel.name} to run it; --static would only read it.")
        index = Index(notify)
        lock = Locks((), index, notify).get(recipe)
        self.environment = environment_for(self._backend, recipe, lock, scratch, index.uv)
        self._uv = index.uv
        self.emulation = self._backend.prepare(recipe).emulation

    def own_python(self) -> Path:
        """One on this machine, though the probe's may be in an engine's volume."""
        recipe, lock = self.environment.recipe, self.environment.lock
        here = ensure_environment(recipe, lock, self._scratch, self._uv)
        return here.folder / executable(recipe.target)

    def probe(self, timeout: float, variables: Mapping[str, str]) -> Transcript:
        obstacle = service_obstacle(Need.GCS_EMULATOR, self.environment.recipe, self._backend)
        needs = () if obstacle else (Need.GCS_EMULATOR,)
        job = Job(session.GUEST_FOLDER, session.PROBE, timeout, env=variables, needs=needs)
        launch = Launch(self.environment, self._scratch.new_folder("batch"), self._scratch.owner)
        (seen,) = run_batch(self._backend, launch, [job], fork=False)
        ending, log = seen.ending, seen.output.log
        late = ending.timed_out and f"it ran past {timeout:g} s"
        crashed = ending.signal and f"Python was ended by {ending.signal}"
        why = ending.trouble or late or crashed or last_words(log)
        return Transcript(parse_steps(log), why, obstacle)
