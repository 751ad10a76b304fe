"""Published wheels and installed releases, for tests that check a build. Both are cached."""

import pypi_simple

from harness.engine.config.column import Recipe
from harness.engine.config.platforms import Platform, host_platform
from harness.engine.config.releases import parse_releases
from harness.engine.environments import folders
from harness.engine.environments.cache import Environment, ensure_installed, folder_of
from harness.engine.environments.index import Index
from harness.engine.environments.locks import Locks
from harness.engine.environments.uv import Uv
from tests.driver import ROOT

# Not in the cache, from which any run in another test may remove downloads.
WHEELS = ROOT / ".nox" / "wheels"


def wheel(name):
    """The file of that name on the package index."""
    folder = WHEELS / name.removesuffix(".whl")

    def download(damaged):
        with pypi_simple.PyPISimple(Uv().index_urls[-1]) as index:
            index.s.verify = Uv().settings.variables.get("SSL_CERT_FILE", True)
            files = index.get_project_page(name.partition("-")[0]).packages
            (file,) = (each for each in files if each.filename == name)
            index.download_package(file, folder / name)

    folders.ensure(folder, download)
    return folder / name


def environment(scratch, release, platform=None):
    """The release's folder, which no other run removes while `scratch` is open."""
    recipe = Recipe(parse_releases(str(release))[0], Platform(platform or host_platform()))
    lock = Locks((), Index(print), print).get(recipe)
    folder = folder_of(lock)
    ensure_installed(Environment(recipe, lock, folder, scratch.claim(folder)), Uv())
    return folder
