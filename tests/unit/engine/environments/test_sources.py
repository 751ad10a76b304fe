"""Which index serves a package, by the real uv and pip, against indexes on loopback."""

import contextlib
import os
import sys
from pathlib import Path

import pytest
from packaging.version import Version

from harness.engine.config.column import Recipe
from harness.engine.config.declarations.project_files import read_project
from harness.engine.config.platforms import host_platform
from harness.engine.config.releases import Exact
from harness.engine.config.sources import Indexes
from harness.engine.environments import conda, resolver
from harness.engine.environments.index import Index
from harness.engine.environments.install import install_wheels
from harness.engine.environments.lock import CondaPackage
from harness.engine.environments.locks import Locks
from harness.engine.environments.uv import Uv
from harness.engine.services.gcs_server import issue
from harness.errors import Fault
from tests.indexes import serving, wheel

PYTHON = CondaPackage(
    name="python",
    version="{}.{}.{}".format(*sys.version_info),
    file="python.conda",
    sha256="0" * 64,
    subdir="noarch",
)
LONG_AGO = "2020-01-01T00:00:00Z"
TOOLS = {
    "uv": (
        "pyproject.toml",
        """[project]
        name = "own"
        dependencies = ["tool"]
        [tool.uv]
        sources.tool.index = "corp"
        index = [{name = "corp", url = "URL", explicit = true}]""",
    ),
    "poetry": (
        "pyproject.toml",
        """[tool.poetry]
        dependencies.tool = {version = "*", source = "corp"}
        source = [{name = "corp", url = "URL", priority = "explicit"}]""",
    ),
    "pipenv": (
        "Pipfile",
        """source = [{name = "usual", url = "USUAL"}, {name = "corp", url = "URL"}]
        packages.tool = {version = "*", index = "corp"}""",
    ),
    "pdm": (
        "pyproject.toml",
        """[project]
        name = "own"
        dependencies = ["tool"]
        [tool.pdm]
        source = [{name = "corp", url = "URL", include_packages = ["tool"]}]""",
    ),
}
UV_PROJECT = TOOLS["uv"][1]


@pytest.fixture
def serve():
    with contextlib.ExitStack() as stack:
        yield lambda *wheels, **traits: stack.enter_context(serving(*wheels, **traits))


@pytest.fixture(autouse=True)
def public(serve, monkeypatch, tmp_path):
    """The user's own index, with a namesake of the private package. Nothing else is set."""
    for name in list(os.environ):
        if name.upper().startswith(("UV_", "PIP_", "SSL_")) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    python = "cp{}{}".format(*sys.version_info)
    platform = next(iter(resolver.tags.ranking(host_platform(), PYTHON.version))).platform
    index = serve(
        wheel("tensorflow", "2.30.0", "base", tag=f"{python}-none-{platform}"),
        wheel("base", "1.0"),
        wheel("base", "2.0"),
        wheel("tool", "9.0"),
        wheel("needs-tool", "1.0", "tool"),
        uploaded=LONG_AGO,
    )
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_INDEX_URL", index.url)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setattr(conda, "solve", lambda *_: (PYTHON,))
    monkeypatch.setattr(resolver, "host_python", lambda _: Path(sys.executable))
    return index


@pytest.fixture
def installed(tmp_path_factory):
    """The versions that a project with these files gets, once locked and installed."""

    def installed(files):
        project, target = tmp_path_factory.mktemp("project"), tmp_path_factory.mktemp("target")
        for name, text in files.items():
            (project / name).write_text(text)
        found = read_project(project, None)
        uv, release = Uv(found.indexes), Exact(Version("2.30.0"))
        recipe = Recipe(release, host_platform(), project=found.for_recipes())
        lock = Locks([], Index(print, uv), print).get(recipe)
        assert "://" not in lock.text()
        install_wheels(recipe, lock, Path(sys.executable), uv, target, is_foreign=True)
        return dict(about.stem.split("-") for about in target.glob("*.dist-info"))

    return installed


def listed(name, indexes=None):
    return [str(version) for version in Index(print, Uv(indexes)).versions(name)]


def configure(tmp_path, name, text):
    (file := tmp_path / "config" / name).parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return str(file)


@pytest.mark.parametrize("tool", TOOLS)
def test_a_tied_package_comes_from_its_index_and_no_other_is_asked(tool, serve, public, installed):
    corp, (name, text) = serve(wheel("tool", "1.0")), TOOLS[tool]
    text = text.replace("URL", corp.url).replace("USUAL", public.url)
    assert installed({name: text}) == {"tensorflow": "2.30.0", "base": "2.0", "tool": "1.0"}
    assert "/simple/tool/" not in public.asked


@pytest.mark.parametrize("traits", [{}, {"lacking": 403}, {"password": "unknown"}], ids=str)
def test_a_tied_package_that_its_index_does_not_give_stops_the_run(
    traits, serve, public, installed
):
    with pytest.raises(Fault):
        installed({"pyproject.toml": UV_PROJECT.replace("URL", serve(**traits).url)})
    assert "/simple/tool/" not in public.asked


def test_a_tie_holds_for_what_another_package_needs(serve, public, installed):
    corp = serve(wheel("tool", "1.0"))
    text = TOOLS["pdm"][1].replace("URL", corp.url)
    assert (
        installed({"pyproject.toml": text.replace('= ["tool"]\n', '= ["needs-tool"]\n')})["tool"]
        == "1.0"
    )
    assert "tool" not in installed({"pyproject.toml": text.replace('= ["tool"]\n', '= ["base"]\n')})
    assert "/simple/tool/" not in public.asked


def test_a_tie_holds_against_an_override(serve, installed):
    corp = serve(wheel("tool", "1.0"), wheel("tool", "2.0"))
    text = (
        UV_PROJECT.replace("URL", corp.url) + '\noverride-dependencies = ["tool!=2.0", "base==1.0"]'
    )
    assert installed({"pyproject.toml": text}) == {
        "tensorflow": "2.30.0",
        "base": "1.0",
        "tool": "1.0",
    }


@pytest.mark.parametrize(("marker", "version"), [("==", "1.0"), ("!=", "9.0")])
def test_a_tie_holds_where_its_marker_does(marker, version, serve, installed):
    source = f"""sources.tool = [{{index = "corp", marker = "os_name {marker} '{os.name}'"}}]"""
    text = UV_PROJECT.replace('sources.tool.index = "corp"', source)
    text = text.replace("URL", serve(wheel("tool", "1.0")).url)
    assert installed({"pyproject.toml": text})["tool"] == version


def test_a_lock_from_one_index_does_not_answer_for_another(serve, installed):
    assert installed({"requirements.txt": "tool"})["tool"] == "9.0"
    extra = serve(wheel("tool", "10.0"))  # It has no dates, which must not hide it either.
    assert installed({"requirements.txt": f"--extra-index-url {extra.url}\ntool"})["tool"] == "10.0"


@pytest.mark.parametrize(
    "source",
    ["hg+https://code.invalid/tool", "file:///gone/tool", "git+https://${UNSET}@code.invalid/tool"],
)
@pytest.mark.parametrize("other", ["tool", "needs-tool"])
def test_no_namesake_stands_in_for_what_cannot_be_fetched(source, other, public, installed):
    assert "tool" not in installed({"requirements.txt": f"tool @ {source}\n{other}"})
    assert "/simple/tool/" not in public.asked


def test_a_folder_of_wheels_serves_as_in_pip(tmp_path, installed):
    name, content = wheel("inhouse", "3.0")
    (tmp_path / name).write_bytes(content)
    assert installed({"requirements.txt": f"-f {tmp_path}\ninhouse"})["inhouse"] == "3.0"


@pytest.mark.parametrize("prefix", ["UV_INDEX_CORP", "POETRY_HTTP_BASIC_CORP"])
def test_a_password_is_found_by_the_name_of_its_index(prefix, serve, monkeypatch, installed):
    corp = serve(wheel("tool", "1.0"), password="s3/cr@t")
    monkeypatch.setenv(f"{prefix}_USERNAME", "me")
    monkeypatch.setenv(f"{prefix}_PASSWORD", corp.password)
    assert installed({"pyproject.toml": UV_PROJECT.replace("URL", corp.url)})["tool"] == "1.0"
    monkeypatch.setenv("UV_DEFAULT_INDEX", f"corp={corp.url}")
    assert listed("tool") == ["1.0"]


def test_an_extra_index_may_answer_403_for_what_it_lacks(serve, installed):
    extra = serve(wheel("torch", "2.0"), lacking=403)
    found = installed({"requirements.txt": f"--extra-index-url {extra.url}\ntorch"})
    assert found == {"tensorflow": "2.30.0", "base": "2.0", "torch": "2.0"}


def test_one_503_is_tried_again(public):
    public.troubles.append(503)
    assert listed("base") == ["1.0", "2.0"]


def test_an_index_may_be_a_folder(tmp_path):
    (folder := tmp_path / "simple" / "tool").mkdir(parents=True)
    (folder / "index.html").write_text(
        '<a href="tool-4.0-py3-none-any.whl">tool-4.0-py3-none-any.whl</a>'
    )
    indexes = Indexes(index_url=folder.parent.as_uri())
    assert (listed("tool", indexes), listed("other", indexes)) == (["4.0"], [])


@pytest.mark.parametrize("trust", ["PIP_TRUSTED_HOST", "REQUESTS_CA_BUNDLE", "PIP_CERT", None])
def test_a_companys_certificate_is_trusted_as_pip_would(
    trust, serve, tmp_path, monkeypatch, installed
):
    certificates = issue(("localhost",))
    extra = serve(wheel("inhouse", "3.0"), tls=certificates.server)
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    files = {"requirements.txt": f"--extra-index-url {extra.url}\ninhouse"}
    if trust is None:
        with pytest.raises(Fault, match="SSL"):
            installed(files)
        return
    bundle = configure(tmp_path, "ca.pem", certificates.authority.decode())
    monkeypatch.setenv(trust, "localhost" if trust == "PIP_TRUSTED_HOST" else bundle)
    assert installed(files)["inhouse"] == "3.0"


def test_pips_proxy_is_used(public, monkeypatch, installed):
    monkeypatch.setenv("PIP_PROXY", f"http://{public.host}")
    monkeypatch.setenv("PIP_INDEX_URL", "http://index.invalid/simple")
    assert installed({"requirements.txt": "tool"})["tool"] == "9.0"


@pytest.mark.parametrize(
    "setting",
    [
        'resolution = "lowest"',
        'exclude-newer = "2001-01-01"',
        'constraint-dependencies = ["base<2"]',
        "[pip]\nno-deps = true",
    ],
)
def test_the_users_uv_gives_its_index_and_changes_no_lock(
    setting, tmp_path, public, monkeypatch, installed
):
    monkeypatch.setenv("PIP_INDEX_URL", "http://index.invalid/simple")
    configure(
        tmp_path, "uv/uv.toml", f'index = [{{url = "{public.url}", default = true}}]\n{setting}'
    )
    assert installed({}) == {"tensorflow": "2.30.0", "base": "2.0"}


def test_the_users_pip_conf_is_skipped_where_pip_skips_it(tmp_path, public, monkeypatch):
    configure(tmp_path, "pip/pip.conf", "[global]\nextra-index-url = http://index.invalid/simple")
    monkeypatch.delenv("PIP_CONFIG_FILE")
    assert "http://index.invalid/simple" in Uv().index_urls
    monkeypatch.setenv("PIP_CONFIG_FILE", configure(tmp_path, "named.conf", "[global]"))
    assert Uv().index_urls == (public.url,)
