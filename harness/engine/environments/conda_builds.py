"""Lock conda-forge's own build of TensorFlow. All that goes with it comes from there too."""

import datetime
import functools

from packaging.requirements import Requirement
from packaging.version import Version

from harness.engine.config.column import Recipe
from harness.engine.config.markers import applies
from harness.engine.config.other_builds import CondaForge
from harness.engine.environments import conda
from harness.engine.environments.lock import CondaPackage, Lock, LockRequest
from harness.errors import Unavailable

_DRIVERS_CUDA = "12.9"


def version_of(recipe: Recipe, build: CondaForge) -> Version:
    found = (package for package in _solved(recipe, build) if package.name == "tensorflow")
    return Version(next(found).version)


def lock_for(recipe: Recipe, build: CondaForge) -> Lock:
    """As `conda create` would solve it today, since conda-forge keeps old builds installable."""
    if recipe.deps not in ("release", "latest"):
        raise Unavailable("a build of conda-forge takes today's dependencies, not a date's")
    return Lock(
        request=LockRequest.of(recipe),
        distribution="tensorflow",
        as_of=datetime.datetime.now(datetime.UTC).replace(microsecond=0),
        settled=False,
        conda=_solved(recipe, build),
        packages=(),
    )


@functools.cache
def _solved(recipe: Recipe, build: CondaForge) -> tuple[CondaPackage, ...]:
    specs = [build.spec]
    if build.version:
        specs.append(f"tensorflow =={build.version}")
    if recipe.cuda:
        specs.append("tensorflow * cuda*")
    if recipe.python:
        specs.append(f"python {recipe.python}.*")
    wanted = map(Requirement, recipe.all_requirements)
    needed = (each for each in wanted if applies(each, recipe.target, recipe.python or "3.11"))
    specs += [f"{each.name} {each.specifier}".strip() for each in needed]
    cuda = _DRIVERS_CUDA if recipe.cuda == "tested" else recipe.cuda
    return conda.solve_specs(specs, recipe.target, cuda=cuda)
