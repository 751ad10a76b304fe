"""The guest's command and variables, which are the same in every backend but for the paths."""

from dataclasses import dataclass

from harness.backends import wine
from harness.backends.protocol import GUEST, Launch
from harness.environments.pythons import executable, site_packages

_SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"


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


def supervisor_command(launch: Launch, view: View) -> list[str]:
    """To be run in the inputs."""
    python = f"{view.prefix}/{executable(launch.environment.platform)}"
    program = "supervisor" if launch.attached is None else "shell"
    command = [
        python,
        "-m",
        GUEST,
        program,
        view.inputs,
        f"{view.work}/batch",
        *(launch.attached or ()),
    ]
    return [view.wine, *command] if view.wine else command


def entry_command(launch: Launch, view: View, python: str, *options: str) -> list[str]:
    """The supervisor under the entry, which `python` runs."""
    relays = [f"--relay={port}={name}" for port, name in launch.relays.items()]
    template = [f"--wine-template={view.wine_template}"] if view.wine else []
    attached = ["--attached"] * (launch.attached is not None)
    entry = [python, "-S", "-m", GUEST, "entry", *options, *relays, *template, *attached]
    return [*entry, "--", *supervisor_command(launch, view)]


def variables(launch: Launch, view: View) -> dict[str, str]:
    """All that a case finds set, besides its folders and what is declared for it."""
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
    if launch.environment.platform.system != "windows":
        certificates = f"{prefix}/ssl/cacert.pem"  # Python's built-in path is the host's.
        own = {"PATH": f"{prefix}/bin:{_SYSTEM_PATH}", "SSL_CERT_FILE": certificates}
        return common | own | _cuda_variables(launch, prefix)
    folders = [prefix, f"{prefix}/Library/bin", f"{prefix}/Scripts"]
    if not view.wine:
        return common | {"PATH": ";".join(folders).replace("/", "\\")}
    return (
        common
        | wine.VARIABLES
        | {
            "PATH": _SYSTEM_PATH,
            "HOME": view.work,
            "WINEPATH": ";".join(f"Z:{folder}" for folder in folders).replace("/", "\\"),
            "WINEPREFIX": f"{view.work}/wine",
        }
    )


def _cuda_variables(launch: Launch, prefix: str) -> dict[str, str]:
    environment = launch.environment
    if not environment.recipe.cuda:
        return {}
    packages = environment.folder / site_packages(environment.platform, environment.lock.python)
    from_wheels = [path.relative_to(environment.folder) for path in packages.glob("nvidia/*/lib")]
    folders = sorted(path.as_posix() for path in from_wheels) or ["lib"]
    return {"LD_LIBRARY_PATH": ":".join(f"{prefix}/{folder}" for folder in folders)}
