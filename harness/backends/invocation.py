"""The supervisor's command and variables, which are the same in every backend but for the paths."""

from harness.backends.protocol import GUEST, Launch
from harness.environments.pythons import executable, site_packages


def supervisor_command(launch: Launch, prefix: str, inputs: str, work: str) -> list[str]:
    """To be run in `inputs`, with the environment at `prefix`."""
    python = f"{prefix}/{executable(launch.environment.platform)}"
    return [python, "-m", GUEST, "supervisor", inputs, work]


def variables(launch: Launch, prefix: str, gpu: str | None) -> dict[str, str]:
    """All that a case finds set, besides its folders and what is declared for it."""
    common = {
        "LANG": "C.UTF-8",
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONIOENCODING": "utf-8:backslashreplace",
        "PYTHONNOUSERSITE": "1",
        "PYTHONUNBUFFERED": "1",
        "CUDA_VISIBLE_DEVICES": gpu or "-1",
    }
    if launch.environment.platform.system == "windows":
        folders = [prefix, f"{prefix}/Library/bin", f"{prefix}/Scripts"]
        return common | {"PATH": ";".join(folders).replace("/", "\\")}
    return common | {
        "PATH": f"{prefix}/bin:/usr/local/bin:/usr/bin:/bin",
        "SSL_CERT_FILE": f"{prefix}/ssl/cacert.pem",  # Its built-in path is the host's.
        **_cuda_variables(launch, prefix),
    }


def _cuda_variables(launch: Launch, prefix: str) -> dict[str, str]:
    environment = launch.environment
    if not environment.recipe.cuda:
        return {}
    packages = environment.folder / site_packages(environment.platform, environment.lock.python)
    from_wheels = [path.relative_to(environment.folder) for path in packages.glob("nvidia/*/lib")]
    folders = sorted(path.as_posix() for path in from_wheels) or ["lib"]
    return {"LD_LIBRARY_PATH": ":".join(f"{prefix}/{folder}" for folder in folders)}
