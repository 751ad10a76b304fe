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
class Invocation:
    """A launch, with the paths by which its guest sees things."""

    launch: Launch
    prefix: str
    inputs: str
    work: str
    data: str
    wine: str | None
    wine_template: str
    driver: str | None = None
    """A folder with the files of the GPU's driver that the system would not find."""

    @property
    def python(self) -> str:
        if as_is := self.launch.recipe.as_is:
            return as_is.found.executable
        return f"{self.prefix}/{executable(self.launch.recipe.target)}"

    def supervisor_command(self) -> list[str]:
        """To be run in the inputs."""
        program = "supervisor" if self.launch.attached is None else "shell"
        command = [self.python, "-m", GUEST, program, self.inputs, f"{self.work}/batch"]
        command += self.launch.attached or ()
        return [self.wine, *command] if self.wine else command

    def entry_command(self, python: str, *options: str) -> list[str]:
        """The supervisor under the entry, which `python` runs."""
        relays = [f"--relay={port}={name}" for port, name in self.launch.relays.items()]
        template = [f"--wine-template={self.wine_template}"] if self.wine else []
        attached = [] if self.launch.attached is None else ["--attached"]
        entry = [python, "-S", "-m", GUEST, "entry", *options, *relays, *template, *attached]
        return [*entry, "--", *self.supervisor_command()]

    def variables(self) -> dict[str, str]:
        """All that a case finds set, besides its folders and what is declared for it."""
        found = {
            "LANG": "C.UTF-8",
            "USER": "nobody",
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONIOENCODING": "utf-8:backslashreplace",
            "PYTHONNOUSERSITE": "1",
            "PYTHONUNBUFFERED": "1",
            "CUDA_VISIBLE_DEVICES": self.launch.gpu or "-1",  # WSL2 shows a container every card.
        }
        if self.launch.data:
            found["TF_HARNESS_DATA"] = self.data
        as_is = self.launch.recipe.as_is
        if as_is and as_is.found.user_base:
            del found["PYTHONNOUSERSITE"]
            found["PYTHONUSERBASE"] = as_is.found.user_base
        if as_is and as_is.python and as_is.is_examined:  # Its Python may need them to start.
            found |= {name: os.environ[name] for name in _LIBRARY_PATHS if name in os.environ}
        if self.launch.recipe.target.system == "windows":
            found |= self._windows_variables()
        elif not as_is:
            found["PATH"] = f"{self.prefix}/bin:{_SYSTEM_PATH}"
            found["SSL_CERT_FILE"] = f"{self.prefix}/ssl/cacert.pem"  # Its default is the host's.
            found |= self._cuda_variables() if self.launch.recipe.cuda else {}
        elif not as_is.image:  # An image has its own PATH, and either has its own libraries.
            found["PATH"] = f"{posixpath.dirname(self.python)}:{_SYSTEM_PATH}"
        if self.driver:
            for name in ("PATH", "LD_LIBRARY_PATH"):
                found[name] = ":".join(filter(None, (found.get(name), self.driver)))
        return found

    def _windows_variables(self) -> dict[str, str]:
        folders = [self.prefix, f"{self.prefix}/Library/bin", f"{self.prefix}/Scripts"]
        if not self.wine:
            return {"PATH": ";".join(folders).replace("/", "\\")}
        return wine.VARIABLES | {
            "PATH": _SYSTEM_PATH,
            "HOME": self.work,
            "WINEPATH": ";".join(f"Z:{folder}" for folder in folders).replace("/", "\\"),
            "WINEPREFIX": f"{self.work}/wine",
        }

    def _cuda_variables(self) -> dict[str, str]:
        prefix, environment = self.prefix, self.launch.environment
        root, lock = environment.folder, environment.lock
        packages = root / site_packages(self.launch.recipe.target, lock.python)

        def folders(pattern: str) -> list[str]:
            found = (path.relative_to(root) for path in packages.glob(pattern))
            return sorted(f"{prefix}/{path.as_posix()}" for path in found)

        from_conda = any(package.name == "cudnn" for package in lock.conda)
        libraries = [] if from_conda else folders("nvidia/*/lib")
        variables = {"LD_LIBRARY_PATH": ":".join(libraries) or f"{prefix}/lib"}
        if compilers := [posixpath.dirname(folder) for folder in folders("nvidia/*/nvvm")]:
            variables["XLA_FLAGS"] = f"--xla_gpu_cuda_data_dir='{compilers[0]}'"
            variables["PATH"] = f"{prefix}/bin:{compilers[0]}/bin:{_SYSTEM_PATH}"
        return variables
