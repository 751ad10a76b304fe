"""However a secret is given, it reaches no report and no byte of the store."""

import base64
import contextlib
import gzip
import re
import sqlite3
import zlib

import pytest

from harness import places
from harness.engine.config.credentials import is_secret, passwords_in
from harness.engine.judging.masking import Mask
from tests.unit.fakes import passes, raises

VALUE = "hunter2hunter2"
URL = f"postgres://app:{VALUE}%2F@db.invalid/x"
FILES = "--junit r.xml --html r.html --markdown r.md --write-baseline r.json"
MATRIX = "matrix: [{tensorflow: 2.30.0%s}]\nproject: {commands: {train: python train.py}%s}\n"


def everything_kept(world, done):
    texts = [str(done), *(file.read_text() for file in world.folder.glob("r.*"))]
    packs = re.findall(r'"(H4sI[^"]+)"', (world.folder / "r.html").read_text())
    with contextlib.closing(sqlite3.connect(places.store())) as database:
        logs = [zlib.decompress(row[0]) for row in database.execute("SELECT attempts FROM logs")]
    assert packs and logs
    unpacked = [gzip.decompress(base64.b64decode(each)) for each in packs]
    return b"".join([*map(str.encode, texts), *unpacked, *logs, places.store().read_bytes()])


@pytest.mark.parametrize(
    ("asked", "matrix", "repeated"),
    [
        ("train.py --tf 2.30.0 --env DB_URL", None, "--env DB_URL"),
        (f"train.py --tf 2.30.0 --env DB_URL={URL}", None, "--env DB_URL"),
        (f"train.py --tf 2.30.0 --env TOKEN={VALUE}", None, "--env TOKEN"),
        (f"train.py --tf 2.30.0 --variable KEY={VALUE}", None, "--env KEY"),
        ("", MATRIX % (f", env: {{HF_TOKEN: {VALUE}}}", ""), "--env HF_TOKEN"),
        ("", MATRIX % ("", f", env: {{HF_TOKEN: {VALUE}}}"), "--matrix"),
        (f"--project . --tf 2.30.0 -- python train.py {URL}", None, "app:***@db.invalid"),
        (f"--project . --tf 2.30.0 -- python train.py --api-key={VALUE}", None, "key=***"),
    ],
)
def test_a_secret_reaches_the_case_and_nothing_that_is_kept(
    world, monkeypatch, asked, matrix, repeated
):
    monkeypatch.setenv("DB_URL", URL)
    if matrix:
        world.write("matrix.yaml", matrix)
    world.site.behaviour = lambda started: raises(f"OSError: {VALUE}/ fails", log=f"as {VALUE}/")
    done = world.harness(f"run {FILES} {asked}")
    assert VALUE in str(world.site.started[0]) and "***" in done.only["message"]
    assert repeated in done.only["command"]
    assert b"hunter" not in everything_kept(world, done)


def test_two_secret_values_of_an_axis_are_still_two_columns(world):
    done = world.harness(f"run train.py --tf 2.30.0 --variable KEY={VALUE} --variable KEY=other")
    assert len({each["environment"] for each in done.json["results"]}) == 2


@pytest.mark.parametrize(
    "setting",
    [
        *("TOKENIZERS_PARALLELISM=maybe", "MAX_TOKENS=1024", "MAX_TOKEN_LENGTH=1024"),
        *("TF_USE_LEGACY_KERAS=1", "USE_AUTH=false", "TOKEN_FILE=/run/t", "MONKEY=bonobo"),
        *("URL=https://host.invalid:8080/a@b?page=2", "REPO=ssh://git@host.invalid/a"),
    ],
)
def test_an_ordinary_setting_is_no_secret(setting):
    assert not is_secret(*setting.split("=", 1))


@pytest.mark.parametrize(
    ("text", "password"),
    [
        ("redis://:p@ss@host.invalid/0", "p@ss"),
        ("mysql://me:a/b@host.invalid/db", "a/b"),
        ("mysql://me:a%20b@host.invalid/db", "a b"),
        (f"https://{'t' * 20}@host.invalid/", "t" * 20),
        ("https://host.invalid/a?x=1&access_token=abc&y=2", "abc"),
        ("host=db.invalid password=abc", "abc"),
    ],
)
def test_a_password_is_found_wherever_a_url_holds_it(text, password):
    assert password in passwords_in(text)


@pytest.mark.parametrize("user", ["a", "ab", "abc"])
def test_a_password_is_masked_in_an_authorization_header(user):
    assert "***" in Mask([VALUE])(base64.b64encode(f"{user}:{VALUE}".encode()).decode())


def test_no_long_part_of_a_token_is_left():
    token = "tok_9f8e7d6c5b4a39281706"
    assert Mask([token])(f"'{token[:-1]}x' ...{token[10:18]}...") == "'***x' ...***..."


def test_the_run_names_the_artifacts_that_hold_a_secret(world, monkeypatch):
    monkeypatch.setenv("TOKEN", VALUE)
    files = {"logs/config.json": f'{{"TOKEN": "{VALUE}"}}', "model.h5": "weights", "empty": ""}
    world.site.behaviour = lambda started: passes(files=files)
    done = world.harness(f"run train.py --tf 2.30.0 --env TOKEN --artifacts out {FILES}")
    (note,) = done.json["run"]["notes"]
    assert note.startswith("The value of TOKEN is in") and note.endswith(": logs/config.json.")
    assert "logs/config.json" in done.out and b"hunter" not in everything_kept(world, done)
