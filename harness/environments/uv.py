"""Run uv against whichever package index the user's uv or pip is set to."""

import configparser
import functools
import os
import re
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import platformdirs
from uv import find_uv_bin

from harness import interrupts
from harness.config.platforms import Platform
from harness.environments import downloads
from harness.errors import Fault

PLATFORMS = {
    Platform.LINUX_X86_64: "x86_64-manylinux_2_28",
    Platform.LINUX_AARCH64: "aarch64-manylinux_2_28",
    Platform.WINDOWS_X86_64: "x86_64-pc-windows-msvc",
    Platform.MACOS_ARM64: "aarch64-apple-darwin",
    Platform.MACOS_X86_64: "x86_64-apple-darwin",
}
MACOS = (14, 0)

# These would change what is resolved, or where it goes, behind the lock's back.
_NOT_INHERITED = re.compile(
    r"UV_(EXCLUDE.*|.*CONSTRAINT|OVERRIDE|PRERELEASE|RESOLUTION|.*PYTHON.*|LINK_MODE|TORCH_BACKEND"
    r"|NO_VERIFY_HASHES|REQUIRE_HASHES|NO_BUILD.*)|PYTHON(PATH|HOME|PYCACHEPREFIX|OPTIMIZE)"
    r"|VIRTUAL_ENV|CONDA_PREFIX"
)


class Uv:
    def __init__(self, indexes: Mapping[str, str] | None = None) -> None:
        """`indexes` are a requirements file's options, which outrank pip's own, as in pip."""
        self._indexes = dict(indexes or {})

    def run(self, arguments: Sequence[str | Path], folder: Path, **variables: str) -> str:
        """Run uv in `folder`, which keeps the settings of the user's project out of it."""
        with downloads.in_use():
            return _run(arguments, folder, self._variables | variables)

    @functools.cached_property
    def index_urls(self) -> tuple[str, ...]:
        """The indexes in the order in which uv tries them. They may hold credentials."""
        return _ask_for_indexes(self._variables)

    @property
    def certificates(self) -> str | None:
        """The file of certificate authorities that uv is told to trust, if any."""
        return self._variables.get("SSL_CERT_FILE")

    @functools.cached_property
    def _variables(self) -> dict[str, str]:
        return _inherited() | _pip_settings(self._indexes)


def without_credentials(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def _run(arguments: Sequence[str | Path], folder: Path, variables: Mapping[str, str]) -> str:
    command = [find_uv_bin(), "--color=never", "--no-progress", "--no-python-downloads", *arguments]
    done = interrupts.run(command, env=variables, cwd=folder)
    if done.returncode:
        said = re.sub(
            r"(?m)^(warning: |Using |Resolved |Downloading | Downloaded ).*", "", done.stderr
        )
        said = " ".join(re.sub("[\u00d7\u2500-\u25ff]", " ", said).split())
        raise Fault(without_credentials(said.removeprefix("error: "))[:2000] or "uv was killed")
    return done.stdout


def _inherited() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if not _NOT_INHERITED.fullmatch(name)}
    ours = {
        # On the environments' own file system, so that installing is linking.
        "UV_CACHE_DIR": str(downloads.root() / "uv"),
        "MACOSX_DEPLOYMENT_TARGET": "{}.{}".format(*MACOS),
        "NO_WRAP": "1",
    }
    return kept | ours


def _ask_for_indexes(variables: Mapping[str, str], *flags: str) -> tuple[str, ...]:
    with tempfile.TemporaryDirectory() as folder:
        ask = ["pip", "compile", "-", "--emit-index-url", "--no-cache", "-p", sys.executable]
        answer = _run([*ask, *flags], Path(folder), variables)
    extra = re.findall(r"(?m)^--extra-index-url (\S+)", answer)
    return (*extra, *re.findall(r"(?m)^--index-url (\S+)", answer))


def _pip_settings(from_files: dict[str, str]) -> dict[str, str]:
    """pip's index settings in uv's words, unless uv has been given an index of its own."""
    pip = _pip_configuration()
    extras = [each["extra-index-url"] for each in (pip, from_files) if "extra-index-url" in each]
    pip |= from_files | ({"extra-index-url": " ".join(extras)} if extras else {})
    settings = {}
    if "cert" in pip and "SSL_CERT_FILE" not in os.environ:
        settings["SSL_CERT_FILE"] = pip["cert"]
    indexes = {"index-url": "UV_DEFAULT_INDEX", "extra-index-url": "UV_INDEX"}
    if indexes.keys() & pip.keys() and _uv_has_own_index():
        pip = from_files
    if indexes.keys() & pip.keys():
        settings["UV_INDEX_STRATEGY"] = "unsafe-best-match"  # pip's: the best of all indexes.
        known = indexes | {"trusted-host": "UV_INSECURE_HOST"}
        settings |= {known[key]: " ".join(pip[key].split()) for key in known.keys() & pip.keys()}
    return settings


def _uv_has_own_index() -> bool:
    inherited = _inherited()
    bare = {name: value for name, value in inherited.items() if not name.startswith("UV_")}
    return _ask_for_indexes(inherited) != _ask_for_indexes(bare, "--no-config")


def _pip_configuration() -> dict[str, str]:
    name = "pip.ini" if os.name == "nt" else "pip.conf"
    named = os.environ.get("PIP_CONFIG_FILE")
    folders = [
        Path("/etc"),
        platformdirs.site_config_path("pip", False),
        Path.home() / ".pip",
        Path.home() / ".config" / "pip",
        platformdirs.user_config_path("pip", False, roaming=True),
        Path(sys.prefix),
    ]
    parser = configparser.RawConfigParser(strict=False)
    if named != os.devnull:
        try:
            parser.read([*(folder / name for folder in folders), named or ""], "utf-8-sig")
        except (configparser.Error, UnicodeDecodeError) as error:
            raise Fault(
                f"pip's configuration cannot be read: {without_credentials(str(error))}"
            ) from error
    sections = [section for section in ("global", "install") if parser.has_section(section)]
    found = [item for section in sections for item in parser.items(section)]
    found += [(key[4:], value) for key, value in os.environ.items() if key.startswith("PIP_")]
    return {key.lower().replace("_", "-"): value for key, value in found if value}
