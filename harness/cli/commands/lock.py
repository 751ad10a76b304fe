"""`tf-harness lock`."""

from typing import Annotated

import typer

from harness.cli import flags
from harness.cli.flags import AxisFlags, option, switch
from harness.errors import Exit, Fault, Unavailable


def command(
    matrix: flags.MatrixFile = None,
    profile: Annotated[
        str | None, option("--profile", "NAME", "Only this profile; default: all.")
    ] = None,
    scenarios: flags.Catalogue = None,
    platform: Annotated[
        flags.Values,
        option("--platform", "P", "For entries that name none; default: linux-x86_64."),
    ] = None,
    keep: Annotated[
        bool, switch("--keep", "Write only the locks that are missing or stale.")
    ] = False,
    check: Annotated[
        bool, switch("--check", "Write nothing; exit 1 if a lock is missing or stale.")
    ] = False,
) -> None:
    """Write the locks of a matrix to the locks/ folder beside it."""
    from pathlib import Path

    from harness.cli.reading import read_axes
    from harness.config.catalogue import load_catalogue
    from harness.config.matrix import load_matrix
    from harness.config.platforms import Platform
    from harness.config.requirements import requirements_of
    from harness.environments.index import Index
    from harness.environments.locks import check_lockable, lock_file, new_lock
    from harness.environments.scratch import open_scratch
    from harness.environments.uv import Uv
    from harness.files import write_text
    from harness.planning.locking import problem_with, unused_locks, wanted_locks

    file = matrix or Path("matrix.yaml")
    folder = file.parent / "locks"
    loaded = load_matrix(file)
    entries = [
        entry
        for name in ([profile] if profile else [None, *loaded.profiles])
        for entry in loaded.entries(name)
    ]
    catalogue = [] if loaded.project else list(load_catalogue(scenarios).values())
    requirements = requirements_of(loaded.project, ())
    index = Index(print, Uv(requirements.indexes))
    asked = read_axes(AxisFlags(platform=platform)).platform or [Platform.LINUX_X86_64]
    recipes = {
        name: recipe
        for each in Platform
        for name, recipe in wanted_locks(
            entries, catalogue, each, index, requirements.for_recipes()
        ).items()
        if each in asked or lock_file(folder, recipe).exists()
    }
    code = Exit.OK
    with open_scratch():  # It keeps `clean` from removing the downloads.
        for name, recipe in recipes.items():
            problem = problem_with(folder, recipe)
            if not problem and (keep or check):
                continue
            try:
                if check:
                    check_lockable(recipe, index)
                    print(problem)
                    code = Exit.SURPRISE
                else:
                    write_text(lock_file(folder, recipe), new_lock(recipe, index).text())
                    print(f"{name}: locked")
            except Unavailable as unavailable:
                print(f"{name}: skipped: {unavailable}")
            except Fault as fault:
                print(f"{name}: error: {fault}")
                code = code or Exit.NO_ANSWER
    for unused in [] if profile else unused_locks(folder, list(recipes)):
        print(f"{unused} is not used by {file}, and can be removed.")
    if code is Exit.OK:
        print(f"The locks in {folder} are up to date.")
    raise typer.Exit(code)
