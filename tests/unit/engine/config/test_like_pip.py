"""Generated requirement files and command lines give what pip itself reads from them."""

import os
import random
from pathlib import Path

import pytest
from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from pip._internal.commands import create_command
from pip._internal.models.index import PyPI
from pip._internal.network.session import PipSession
from pip._internal.vcs.git import Git

from harness.engine.config.declarations.notebooks import take_pip_install
from harness.engine.config.declarations.project_files import read_requirements
from harness.engine.config.requirements import Requirements

SHA = "ab" * 32
WHEEL = "my_wheel-1.0-py3-none-any.whl"
INDEXES = ["https://a.invalid/simple", "https://me:pw@b.invalid/s/", "http://127.0.0.1:9/x"]
OF_INDEXES = [
    *(("-i --index-url --pypi-url --extra-index-url --extra-i", each) for each in INDEXES),
    *(("-f --find-links --find", each) for each in ("wheels", "https://c.invalid/l.html", "gone")),
    ("--trusted-host --trusted", "a.invalid"),
    ("--only-binary --no-binary", "numpy"),
    ("--pre --prefer-binary", None),
]
OF_FILES = [("-r --requirement", "sub/a b.txt"), ("-c --constraint --const", "sub/limits.txt")]
OF_COMMANDS = [
    ("--timeout --default-timeout --retries --time", "100"),
    ("-t --target --prefix --root --cache-dir --log --src --platform --abi", "six"),
    ("--progress-bar", "off"),
    ("--upgrade-strategy", "eager"),
    ("-C --config-settings", "a=b"),
    ("--python-version", "3.9"),
    ("-q -qq -U -qU --upgrade --user --no-deps --force --no-cache-dir -I", None),
    ("-qr -Ur", "sub/a b.txt"),
]
EDITABLE = ["lib", "./lib[a]", "sub/../lib", "git+https://code.invalid/e.git@v1#egg=e"]
DIRECT = [
    "./lib",
    "lib/",
    "./lib[a,b]",
    f"wheels/{WHEEL}",
    f"./wheels/{WHEEL}[a]",
    "old-1.0.tar.gz",
    f"https://c.invalid/{WHEEL}#sha256={SHA}",
    "https://c.invalid/a.zip#egg=Zipped&subdirectory=py",
    "git+https://code.invalid/b.git",
    "git+ssh://git@code.invalid/c.git@feature/x#egg=c",
    "D_d[a] @ git+https://code.invalid/d.git@v1%2B2#subdirectory=py",
    "f@https://c.invalid/f-1.0.tar.gz",
]


def package(pick):
    marker = pick(["", "", "", " ; python_version < '3.9'", ' ; os_name == "nt" or os_name=="a b"'])
    if pick([True, False, False]):
        return pick(DIRECT) + marker
    name = pick(["six", "My_Pkg", "zope.interface", "lib", "a-b"]) + pick(
        ["", "", "[x]", " [x, y]"]
    )
    return name + pick(["", "==1.0", " >= 1, <2", "~=1.4", "!=1.*", " (>=1)"]) + marker


def option(pick, choices):
    names, value = pick(choices)
    name = pick(names.split())
    if value is None:
        return [name]
    return pick([[name, value], [f"{name}={value}" if name.startswith("--") else name + value]])


def file_text(pick):
    lines = []
    for _ in range(pick(range(1, 9))):
        kind = pick(["package"] * 4 + ["options", "options", "file", "editable", "other"])
        if kind == "package":
            after = ["", "", f" --hash sha256:{SHA}", f" \\\n    --hash=sha256:{SHA}", " -C a=b"]
            line = package(pick) + pick([*after, f" --index-url {INDEXES[0]}"])
        elif kind == "options":
            line = " ".join(it for _ in range(pick([1, 2])) for it in option(pick, OF_INDEXES))
        elif kind == "file":
            line = " ".join(option(pick, OF_FILES)).replace("sub/a b.txt", "'sub/a b.txt'")
        elif kind == "editable":
            line = pick(["-e ", "--editable=", "--edit "]) + pick(EDITABLE)
        else:
            line = pick(
                ["", "# a note \\", "--no-index", "${NAME}==2", "-i https://${NAME}@d.invalid"]
            )
        lines.append(pick(["", "  "]) + line + pick(["", "", "  # why -r not"]))
    return pick(["\n", "\r\n"]).join(lines)


def command(pick):
    parts = [[package(pick)] for _ in range(pick([1, 2, 3]))]
    choices = [*OF_INDEXES, *OF_FILES, *OF_COMMANDS, *(("-e --editable", it) for it in EDITABLE)]
    parts += [option(pick, choices) for _ in range(pick(range(5)))]
    return [word for part in sorted(parts, key=lambda _: pick(range(99))) for word in part]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    files = {
        "lib/setup.py": "",
        f"wheels/{WHEEL}": "",
        "old-1.0.tar.gz": "",
        "sub/near/page.html": "",
        "sub/a b.txt": "attrs>=20\n./lib\n-f near\n-c limits.txt",
        "sub/limits.txt": "numpy<2",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    for name in [each for each in os.environ if each.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("NAME", "token")
    monkeypatch.chdir(tmp_path)
    return Path.cwd()


@pytest.fixture(scope="module")
def session():
    with PipSession() as made:
        yield made


def by_pip(words, session):
    install = create_command("install")
    for each in install.parser.option_list_all:  # pip appends to the lists that are its defaults.
        if isinstance(default := install.parser.defaults.get(each.dest), list):
            default.clear()
    options, arguments = install.parse_args(words)
    session.pip_trusted_origins = []
    finder = install._build_package_finder(options, session)
    read = {"requirements": set(), "constraints": set(), "direct": set()}
    for each in install.get_requirements(arguments, options, finder, session):
        marker = str(Marker(str(each.markers))) if each.markers else ""
        name, extras = canonicalize_name(each.name or ""), tuple(sorted(each.extras))
        if link := each.link:
            place, revision = link.url_without_fragment, None
            if link.is_vcs:
                place, revision, _ = Git.get_url_rev_and_auth(link.url)
            place = os.path.normpath(link.file_path) if link.is_file else place
            hashes = each.hash_options.get("sha256") or filter(None, [link.hash])
            where = (place, revision or "", link.subdirectory_fragment or "", tuple(hashes))
            read["direct"].add((name, extras, marker, each.editable, *where))
        else:
            kind = "constraints" if each.constraint else "requirements"
            read[kind].add((name, extras, marker, str(each.req.specifier)))
    return read | {
        "missing": [],
        "indexes": list(finder.index_urls),
        "links": [it if "://" in it else os.path.abspath(it) for it in finder.find_links],
        "hosts": {*options.trusted_hosts, *(host for host, _ in session.pip_trusted_origins)},
    }


def by_us(found):
    def lines(texts):
        return {
            (it.name, tuple(sorted(it.extras)), str(it.marker or ""), str(it.specifier))
            for it in map(Requirement, texts)
        }

    indexes = found.indexes
    urls = [indexes.index_url or PyPI.simple_url, *indexes.extra_index_urls]
    return {
        "requirements": lines(found.requirements),
        "constraints": lines(found.constraints),
        "direct": {
            (it.name, it.extras, it.marker, it.editable)  # noqa: RUF005
            + (it.location, it.revision, it.subdirectory, it.sha256)
            for it in found.direct
        },
        "missing": found.missing,
        "indexes": [] if indexes.no_index else urls,
        "links": indexes.find_links,
        "hosts": set(indexes.trusted_hosts),
    }


def test_a_file_gives_what_pip_reads_from_it(folder, session):
    pick = random.Random(1).choice
    for _ in range(200):
        (folder / "r.txt").write_bytes((text := file_text(pick)).encode())
        assert by_us(read_requirements([folder / "r.txt"])) == by_pip(["-r", "r.txt"], session), (
            text
        )


def test_a_command_gives_what_pip_reads_from_it(folder, session):
    pick = random.Random(2).choice
    for _ in range(200):
        words, found = command(pick), Requirements()
        take_pip_install(words, "cell 1", folder, found)
        assert by_us(found) == by_pip(words, session), words
