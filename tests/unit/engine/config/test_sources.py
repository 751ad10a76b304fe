"""Where uv, Poetry, PDM and Pipenv say that a package comes from."""
# ruff: noqa: E501

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from packaging.markers import Marker
from packaging.requirements import Requirement
from pip._internal.models.index import PyPI

from harness.engine.config.declarations.project_files import read_project, read_requirements
from harness.engine.config.markers import none_of
from harness.engine.config.sources import Indexes, NamedIndex
from harness.errors import UsageError

CORP, PUBLIC = "https://corp.invalid/simple", PyPI.simple_url
GIT, COMMIT, SHA = "https://code.invalid/team/mine.git", "c0ffee" + "0" * 34, "ab" * 32
PROJECT = '[project]\nname = "demo"\ndependencies = ["My_Lib>=1", "six"]\n'
UV = PROJECT + f'[[tool.uv.index]]\nname = "corp"\nurl = "{CORP}"\n'
POETRY = f'[[tool.poetry.source]]\nname = "corp"\nurl = "{CORP}"\n'
PDM = PROJECT + f'[[tool.pdm.source]]\nname = "corp"\nurl = "{CORP}"\n'
PIPFILE = (
    f'[[source]]\nname = "pypi"\nurl = "{PUBLIC}"\n[[source]]\nname = "corp"\nurl = "{CORP}"\n'
)
PYLOCK = 'lock-version = "1.0"\ncreated-by = "a test"\ndefault-groups = ["main"]\n'


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def read(folder, files):
    write(folder, {"pyproject.toml": files} if isinstance(files, str) else files)
    return read_project(folder, None)


def locked(name, more="", host="https://corp.invalid"):
    wheel = f'{{url = "{host}/{name}-1.0-py3-none-any.whl", hashes = {{sha256 = "{SHA}"}}}}'
    return f'[[packages]]\nname = "{name}"\nversion = "1.0"\nwheels = [{wheel}]\n{more}\n'


TIED = {
    "uv": UV + 'explicit = true\n[tool.uv.sources]\nmy-lib = {index = "corp"}',
    "uv, as a list": UV + '[tool.uv.sources]\n"my.lib" = [{index = "corp"}]',
    "poetry": POETRY
    + 'priority = "explicit"\n[tool.poetry.dependencies]\nMy_Lib = {version = "*", source = "corp"}',
    "poetry 2": PROJECT
    + POETRY
    + 'priority = "supplemental"\n[tool.poetry.dependencies]\nmy-lib = {source = "corp"}',
    "pdm": PDM + 'include_packages = ["my-*"]',
    "pdm, by exclusion": PDM + '[[tool.pdm.source]]\nname = "pypi"\nexclude_packages = ["my-lib"]',
    "pipenv": {"Pipfile": PIPFILE + '[packages]\nMy_Lib = {version = "*", index = "corp"}'},
    "uv.lock": {
        "pyproject.toml": PROJECT,
        "uv.lock": f'[[package]]\nname = "my-lib"\nversion = "1"\nsource = {{registry = "{CORP}"}}\n'
        f'[[package]]\nname = "six"\nversion = "1"\nsource = {{registry = "{PUBLIC}"}}',
    },
    "poetry.lock": {
        "poetry.lock": '[[package]]\nname = "my-lib"\nversion = "1"\n'
        f'[package.source]\ntype = "legacy"\nurl = "{CORP}"\nreference = "corp"'
    },
    "Pipfile.lock": {
        "Pipfile.lock": json.dumps(
            {
                "_meta": {"sources": [{"name": "pypi", "url": PUBLIC}, {"name": "c", "url": CORP}]},
                "default": {"my-lib": {"version": "==1", "index": "c"}, "six": {"version": "==1"}},
            }
        )
    },
    "pylock.toml": {
        "pylock.toml": PYLOCK + locked("my-lib", f'index = "{CORP}"').replace("my-lib-", "my_lib-")
    },
}


@pytest.mark.parametrize("files", TIED.values(), ids=TIED)
def test_a_package_is_tied_to_its_index(tmp_path, files):
    indexes = read(tmp_path, files).indexes
    urls = {each.name: each.url for each in indexes.named}
    assert {package: urls[name] for package, name in indexes.tied.items()} == {"my-lib": CORP}


@pytest.mark.parametrize(
    "files",
    [
        PROJECT + '[tool.uv.sources]\nsix = {index = "corp"}',
        '[tool.poetry.dependencies]\nsix = {version = "*", source = "corp"}',
        {"Pipfile": '[packages]\nsix = {index = "corp"}'},
        {"Pipfile.lock": '{"default": {"six": {"version": "==1", "index": "corp"}}}'},
    ],
)
def test_a_tie_to_an_index_that_is_not_declared_is_refused(tmp_path, files):
    with pytest.raises(UsageError, match="six is tied to the index 'corp', which is not declared"):
        read(tmp_path, files)


FIRST, ONLY = (
    Indexes(named=[NamedIndex("corp", CORP)]),
    Indexes(named=[NamedIndex("corp", CORP, default=True)]),
)
BELOW = Indexes(named=[NamedIndex("pypi", PUBLIC), *ONLY.named])
BESIDE = Indexes(extra_index_urls=[CORP], named=[NamedIndex("corp", CORP, explicit=True)])


@pytest.mark.parametrize(
    ("files", "indexes"),
    [
        (UV, FIRST),
        (UV + "default = true", ONLY),
        (
            {"uv.toml": f'index-url = "{CORP}"'},
            Indexes(named=[NamedIndex("index-1", CORP, default=True)]),
        ),
        (POETRY + 'priority = "primary"', ONLY),
        (POETRY + '[[tool.poetry.source]]\nname = "PyPI"\npriority = "supplemental"', FIRST),
        (POETRY + 'priority = "supplemental"', BELOW),
        ({"pyproject.toml": POETRY, "poetry.lock": '[[package]]\nname = "six"'}, FIRST),
        (PDM, BESIDE),
        ({"Pipfile": f'[[source]]\nname = "corp"\nurl = "{CORP}"'}, ONLY),
        (
            {
                "Pipfile": f'[[source]]\nname = "pypi"\nurl = "{PUBLIC}"\n[packages]\nsix = {{index = "pypi"}}'
            },
            Indexes(),
        ),
    ],
)
def test_indexes_keep_their_rank_and_the_users_own_stands_for_the_public(tmp_path, files, indexes):
    assert read(tmp_path, files).indexes == indexes


def test_a_package_that_is_tied_to_the_public_index_is_not_taken_from_a_private_one(tmp_path):
    text = POETRY + '[tool.poetry.dependencies]\nsix = {version = "*", source = "PyPI"}'
    indexes = read(tmp_path, text).indexes
    assert indexes.named[-1] == NamedIndex(indexes.tied["six"], PUBLIC, explicit=True)


def test_a_source_for_an_extra_holds_only_with_that_extra(tmp_path):
    text = UV + '[project.optional-dependencies]\ngpu = ["six"]\n'
    text += '[tool.uv.sources]\nsix = {index = "corp", extra = "GPU"}'
    assert read(tmp_path, text).indexes.tied == {}
    assert read(tmp_path, {"requirements.txt": "-e .[gpu]"}).indexes.tied == {"six": "corp"}


@pytest.mark.parametrize(
    "files",
    [
        UV + """[tool.uv.sources]\nsix = [{index = "corp", marker = "os_name == 'nt'"}]""",
        POETRY
        + """[tool.poetry.dependencies]\nsix = [{source = "corp", markers = "os_name == 'nt'"}]""",
        {
            "uv.lock": "".join(
                f'[[package]]\nname = "six"\nversion = "1"\nsource = {{registry = "{url}"}}\n'
                f"""resolution-markers = ["os_name {sign} 'nt'"]\n"""
                for url, sign in ((CORP, "=="), (PUBLIC, "!="))
            )
        },
    ],
)
def test_a_tie_for_one_platform_keeps_its_marker(tmp_path, files):
    found = read(tmp_path, files)
    corp = next(each.name for each in found.indexes.named if each.url == CORP)
    assert (found.indexes.tied, found.indexes.tied_where) == (
        {},
        {"six": {'os_name == "nt"': corp}},
    )
    assert found.for_recipes().tied == (f'six={corp}; os_name == "nt"',)


def test_sources_with_markers_leave_the_index_for_the_other_platforms(tmp_path):
    text = f"""[tool.uv.sources]
    my-lib = [{{git = "{GIT}", tag = "v1", marker = "sys_platform == 'darwin'"}}]"""
    found = read(tmp_path, PROJECT + text)
    assert found.requirements == ['my-lib>=1; sys_platform != "darwin"', "six"]
    assert [(it.revision, it.marker) for it in found.direct] == [("v1", 'sys_platform == "darwin"')]


COMPARISONS = """os_name == 'nt'|os_name != 'nt'|python_version < '3.10'|python_version >= '3.9'
python_full_version ~= '3.9.1'|'arm' in platform_machine|'arm' not in platform_machine"""
MARKERS = st.recursive(
    st.sampled_from(COMPARISONS.replace("\n", "|").split("|")),
    lambda inner: st.builds(
        str.format, st.sampled_from(["{} and {}", "{} or {}", "({} or {})"]), inner, inner
    ),
    max_leaves=5,
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(MARKERS, MARKERS, st.sampled_from(["3.8.0", "3.9.0", "3.9.5", "3.11.0"]), st.booleans())
def test_the_opposite_of_markers_holds_where_none_of_them_does(one, other, python, is_windows):
    there = {
        "os_name": "nt" if is_windows else "posix",
        "platform_machine": "AMD64" if is_windows else "arm64",
        "python_version": python.rpartition(".")[0],
        "python_full_version": python,
    }
    opposite = Marker(str(Marker(none_of([one, other]))))
    assert opposite.evaluate(there) != Marker(f"({one}) or ({other})").evaluate(there)


FROM_GIT = {
    "uv": {
        "pyproject.toml": PROJECT
        + f'[tool.uv.sources]\nmy-lib = {{git = "{GIT}", branch = "dev", subdirectory = "py"}}',
        "uv.lock": '[[package]]\nname = "my-lib"\nversion = "1"\n'
        f'source = {{git = "{GIT}?subdirectory=py&branch=dev#{COMMIT}"}}',
    },
    "poetry": {
        "pyproject.toml": "[tool.poetry.dependencies]\n"
        f'my-lib = {{git = "{GIT}", branch = "dev", subdirectory = "py"}}',
        "poetry.lock": '[[package]]\nname = "my-lib"\nversion = "1"\n[package.source]\ntype = "git"\n'
        f'url = "{GIT}"\nreference = "dev"\nresolved_reference = "{COMMIT}"\nsubdirectory = "py"',
    },
    "pdm": {
        "pyproject.toml": "[tool.pdm.dev-dependencies]\n"
        f'test = ["-e git+{GIT}@dev#egg=my-lib&subdirectory=py"]',
        "pdm.lock": f'[[package]]\nname = "my-lib"\nversion = "1"\ngit = "{GIT}"\nref = "dev"\n'
        f'revision = "{COMMIT}"\nsubdirectory = "py"',
    },
    "pipenv": {
        "Pipfile": f'[packages]\nmy-lib = {{git = "{GIT}", ref = "dev", subdirectory = "py"}}',
        "Pipfile.lock": json.dumps(
            {"default": {"my-lib": {"git": GIT, "ref": COMMIT, "subdirectory": "py"}}}
        ),
    },
    "pylock": {
        "requirements.txt": f"git+{GIT}@dev#subdirectory=py",
        "pylock.toml": PYLOCK
        + f'[[packages]]\nname = "my-lib"\nvcs = {{type = "git", url = "{GIT}", '
        f'commit-id = "{COMMIT}", subdirectory = "py"}}',
    },
}


@pytest.mark.parametrize("files", FROM_GIT.values(), ids=FROM_GIT)
def test_a_lock_file_gives_the_commit_of_a_branch(tmp_path, files):
    found = read(tmp_path, files)
    (it,) = found.direct
    assert (it.name, it.location, it.revision, it.subdirectory) == ("my-lib", GIT, COMMIT, "py")
    assert "my-lib" not in str((found.requirements, found.optional, found.locked))


def test_a_lock_of_another_branch_is_not_believed(tmp_path):
    files = FROM_GIT["uv"] | {"uv.lock": FROM_GIT["uv"]["uv.lock"].replace("=dev", "=old")}
    assert read(tmp_path, files).direct[0].revision == "dev"


def test_a_lock_file_gives_the_source_of_what_a_dependency_needs_and_no_more(tmp_path):
    lock = '[[package]]\nname = "six"\nversion = "1"\ndependencies = [{name = "inner"}]\n'
    for name in ("inner", "theme"):
        lock += f'[[package]]\nname = "{name}"\nsource = {{git = "{GIT}/{name}#{COMMIT}"}}\n'
    found = read(tmp_path, {"pyproject.toml": PROJECT, "uv.lock": lock})
    assert [each.name for each in found.direct] == ["inner"]


def test_a_workspaces_member_has_the_other_members_and_the_sources_of_its_root(tmp_path):
    root = f"""[tool.uv]
    index = [{{name = "corp", url = "{CORP}", explicit = true}}]
    workspace = {{members = ["libs/*"]}}
    sources = {{my-lib = {{workspace = true}}, core = {{workspace = true}}, secret = {{index = "corp"}}}}
    """
    write(
        tmp_path,
        {
            "pyproject.toml": root,
            "uv.lock": '[[package]]\nname = "six"\nversion = "1.15.0"',
            "libs/a/pyproject.toml": '[project]\nname = "my_lib"\ndependencies = ["core", "secret"]',
            "libs/b/pyproject.toml": '[project]\nname = "core"\ndependencies = ["attrs"]\n'
            "[tool.uv]\npackage = false",
        },
    )
    found = read(tmp_path / "libs/demo", PROJECT)
    (direct,) = found.direct
    assert (direct.location, direct.editable) == (str(tmp_path.resolve() / "libs/a"), True)
    assert (found.requirements, found.locked) == (["six", "attrs"], ["six==1.15.0"])
    assert found.indexes.tied == {"secret": "corp"}


def test_overrides_exclusions_and_constraints_are_read(tmp_path):
    text = """[tool.uv]
    override-dependencies = ["Protobuf<4", "tensorflow==2.15.1"]
    exclude-dependencies = ["enum34"]
    constraint-dependencies = ["numpy<2"]
    [tool.pdm.resolution.overrides]
    urllib3 = "1.26.2"
    """
    found = read(tmp_path, PROJECT + text)
    assert found.overrides == ["protobuf<4", 'enum34; sys_platform == "never"', "urllib3==1.26.2"]
    assert (found.constraints, found.pinned_release) == (["numpy<2"], "2.15.1")


@pytest.mark.parametrize(
    "text",
    [
        '[dependency-groups]\nMy_Tools = ["mock"]\nTest = [{include-group = "my.tools"}]\ndocs = ["?"]',
        '[tool.poetry.group.My_Tools.dependencies]\nmock = "*"\n'
        '[tool.poetry.group.test]\ninclude-groups = ["my-tools"]',
        '[tool.poetry.dependencies]\nMock = [{version = "*", optional = true}]\n'
        '[tool.poetry.extras]\ntest = ["mock"]',
    ],
)
def test_groups_and_extras_are_found_however_they_are_spelt(tmp_path, text):
    found = read(tmp_path, text)
    assert (found.requirements, found.optional) == ([], ["mock"])


def test_a_group_for_tests_that_includes_an_unknown_one_is_refused(tmp_path):
    with pytest.raises(UsageError, match=r"pyproject\.toml: .*'tools' not found"):
        read(tmp_path, '[dependency-groups]\ntest = [{include-group = "tools"}]')


@pytest.mark.parametrize(
    ("written", "allowed"),
    [
        ("^1 || ^3", "1.0 1.5 1.7 3.0 3.9"),
        ("~1.0 || ~1.7", "1.0 1.7"),
        (">=1,<1.5 || >1.5,<2", "1.0 1.7"),
        ("1.5 || ^3", "3.0 3.9"),  # No specifier spans this gap, so the newest stands.
        ("<1 || >=4", "0.9 4.0"),
    ],
)
def test_poetrys_alternatives_allow_no_version_between_them(tmp_path, written, allowed):
    (line,) = read(tmp_path, f'[tool.poetry.dependencies]\nsix = "{written}"').requirements
    versions = ["0.9", "1.0", "1.5", "1.7", "2.0", "3.0", "3.9", "4.0"]
    assert list(Requirement(line).specifier.filter(versions)) == allowed.split()


@pytest.mark.parametrize("named", ["pylock.toml", "r.txt"])
def test_a_pylock_gives_what_pip_would_install_from_it(tmp_path, named):
    public = f'index = "{PUBLIC}"\nmarker = '
    text = (
        "#" * (2 << 20)
        + "\n"
        + PYLOCK
        + locked("six", f"{public}\"'main' in dependency_groups\"")
        + locked("mine")
    )
    text += locked("furo", f"{public}\"'docs' in extras\"")
    text += locked("colorama", f"{public}\"os_name == 'nt'\"")
    write(tmp_path, {"pylock.toml": text, "r.txt": "-r pylock.toml"})
    found = read_requirements([tmp_path / named])
    assert found.requirements == ["six==1.0", 'colorama==1.0; os_name == "nt"']
    assert [(each.name, each.sha256) for each in found.direct] == [("mine", (SHA,))]
    assert not found.indexes


@pytest.mark.parametrize("name", ["pylock.toml", "other.toml"])
def test_a_toml_file_that_lists_nothing_is_refused(tmp_path, name):
    write(tmp_path, {name: "a = 1"})
    with pytest.raises(UsageError, match=name):
        read_requirements([tmp_path / name])
