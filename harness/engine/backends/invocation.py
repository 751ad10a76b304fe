"""The guest's command and variables, which are the same in every backend but for the paths."""

import os
import posixpath
from dataclasses import dataclass

from harness.engine.backends import wine
from harness.engine.backends.protocol import GUEST, Launch
from harness.engine.environments.pythons import executable, site_packages

_SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
_LIBRARY_PATHS = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")


@dataclass(frozen=True)
class View:
    """A batch's surroundings as its guest sees them."""

    prefix: str
    inputs: str
    work: str
    gpu: str | None
    wine: str | None = None
    wine_template: str | None = None
    data: str | None = None
    driver: str | None = None
    """A folder with the files of the GPU's driver that the system would not find."""


def python_of(launch: Launch, prefix: str) -> str:
    as_is = launch.environment.recipe.as_is
    return (
        as_is.found.executable if as_is else f"{prefix}/{executable(launch.environment.platform)}"
    )


def supervisor_command(launch: Launch, view: View) -> list[str]:
    """To be run in the inputs."""
    python = python_of(launch, view.prefix)
    program = "supervisor" if launch.attached is None else "shell"
    command = [python, "-m", GUEST, program, view.inputs, f"{view.work}/batch"]
    command += launch.attached or ()
    return [view.wine, *command] if view.wine else command


def entry_command(launch: Launch, view: View, python: str, *options: str) -> list[str]:
    """The supervisor under the entry, which `python` runs."""
    relays = [f"--relay={port}={name}" for port, name in launch.relays.items()]
    template = [f"--wine-template={view.wine_template}"] if view.wine else []
    attached = [] if launch.attached is None else ["--attached"]
    entry = [python, "-S", "-m", GUEST, "entry", *options, *relays, *template, *attached]
    return [*entry, "--", *supervisor_command(launch, view)]


def variables(launch: Launch, view: View) -> dict[str, str]:
    """All that a case finds set, besides its folders and what is declared for it."""
    found = _variables_of_environment(launch, view)
    if view.driver:
        for name in ("PATH", "LD_LIBRARY_PATH"):
            found[name] = ":".join(filter(None, (found.get(name), view.driver)))
    return found


def _variables_of_environment(launch: Launch, view: View) -> dict[str, str]:
    prefix = view.prefix
    common = {
        "LANG": "C.UTF-8",
        "USER": "nobody",
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONIOENCODING": "utf-8:backslashreplace",
        "PYTHONNOUSERSITE": "1",
        "PYTHONUNBUFFERED": "1",
        "CUDA_VISIBLE_DEVICES": view.gpu or "-1",
        **({"TF_HARNESS_DATA": view.data} if view.data else {}),
    }
    as_is = launch.environment.recipe.as_is
    if as_is and as_is.found.user_base:
        del common["PYTHONNOUSERSITE"]
        common["PYTHONUSERBASE"] = as_is.found.user_base
    if as_is and as_is.python and as_is.is_examined:  # The Python itself may need them to start.
        common |= {name: os.environ[name] for name in _LIBRARY_PATHS if name in os.environ}
    if launch.environment.platform.system == "windows":
        return common | _windows_variables(view)
    if as_is:  # An image has its own PATH, and either has its own libraries.
        beside = posixpath.dirname(as_is.found.executable)
        return common if as_is.image else common | {"PATH": f"{beside}:{_SYSTEM_PATH}"}
    certificates = f"{prefix}/ssl/cacert.pem"  # Python's built-in path is the host's.
    own = {"PATH": f"{prefix}/bin:{_SYSTEM_PATH}", "SSL_CERT_FILE": certificates}
    return common | own | _cuda_variables(launch, prefix)


def _windows_variables(view: View) -> dict[str, str]:
    folders = [view.prefix, f"{view.prefix}/Library/bin", f"{view.prefix}/Scripts"]
    if not view.wine:
        return {"PATH": ";".join(folders).replace("/", "\\")}
    return wine.VARIABLES | {
        "PATH": _SYSTEM_PATH,
        "HOME": view.work,
        "WINEPATH": ";".join(f"Z:{folder}" for folder in folders).replace("/", "\\"),
        "WINEPREFIX": f"{view.work}/wine",
    }


def _cuda_variables(launch: Launch, prefix: str) -> dict[str, str]:
    environment = launch.environment
    if not environment.recipe.cuda:
        return {}
    packages = site_packages(environment.platform, environment.lock.python)

    def folders(pattern: str) -> list[str]:
        found = (environment.folder / packages).glob(pattern)
        return sorted(
            f"{prefix}/{path.relative_to(environment.folder).as_posix()}" for path in found
        )

    from_conda = any(package.name == "cudnn" for package in environment.lock.conda)
    libraries = [f"{prefix}/lib"] if from_conda else folders("nvidia/*/lib") or [f"{prefix}/lib"]
    variables = {"LD_LIBRARY_PATH": ":".join(libraries)}
    if compilers := [posixpath.dirname(folder) for folder in folders("nvidia/*/nvvm")]:
        variables["XLA_FLAGS"] = f"--xla_gpu_cuda_data_dir='{compilers[0]}'"
        variables["PATH"] = f"{prefix}/bin:{compilers[0]}/bin:{_SYSTEM_PATH}"
    return variables
