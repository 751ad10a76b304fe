"""Builds other than the published wheels. The environments are real, with made-up packages."""

import json
import os
import sys
import venv

import pytest
from packaging.version import Version

from harness.engine.config.releases import AsIs, CondaForge, Vendor, parse_releases
from harness.engine.environments.as_is import read_inventory
from harness.errors import UsageError
from tests.folders import write
from tests.unit.fakes import raises

posix_only = pytest.mark.skipif(os.name == "nt", reason="the layout is that of POSIX")


def environment(folder, **packages):
    venv.create(folder, symlinks=True)
    site = folder / "lib" / "python{}.{}".format(*sys.version_info) / "site-packages"
    for name, version in packages.items():
        about = f"{name}-{version}.dist-info"
        files = "tensorflow/__init__.py,,\n" if name.startswith(("tensorflow", "own")) else ""
        write(
            site,
            {f"{about}/METADATA": f"Name: {name}\nVersion: {version}\n", f"{about}/RECORD": files},
        )
    return folder


@pytest.mark.parametrize(
    ("text", "builds"),
    [
        ("Intel_TensorFlow == 2.14.0", [Vendor("intel-tensorflow", Version("2.14.0"))]),
        ("docker:a.b:5000/c/d:2.16.1", [AsIs(image="a.b:5000/c/d:2.16.1")]),
        ("conda:2.19.1", [CondaForge("tensorflow=2.19.1", Version("2.19.1"))]),
        ("conda:conda-forge::tensorflow=2.19", [CondaForge("tensorflow=2.19")]),
        (
            "conda:tensorflow-cpu>=2.12, <3,docker:b",
            [CondaForge("tensorflow-cpu>=2.12, <3"), AsIs(image="b")],
        ),
    ],
)
def test_each_kind_is_told_by_its_form(text, builds):
    assert list(parse_releases(text)) == builds
    assert list(parse_releases(",".join(map(str, builds)))) == builds


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("docker:", "name the image"),
        ("docker:--privileged", "name the image"),
        ("conda:numpy", "not a TensorFlow of conda-forge"),
        ("conda:other::tensorflow", "not a TensorFlow of conda-forge"),
        ("intel-tensorflow==2.*", "not one build"),
        ("./absent", "does not exist"),
        ("dist", "Did you mean"),
        ("train.py", "neither a wheel nor a Python"),
        ("absent", "not a release"),
    ],
)
def test_a_wrong_build_is_refused_with_the_cause(tmp_path, text, words):
    write(tmp_path, {"dist/a.whl": "", "train.py": ""})
    with pytest.raises(ValueError, match=words):
        parse_releases(text, tmp_path)


def test_a_folder_named_like_a_release_does_not_hide_it(tmp_path):
    write(tmp_path, {"2.16/bin/python": "", "latest/bin/python": ""})
    assert list(map(str, parse_releases("2.16,latest", tmp_path))) == ["2.16", "latest"]


@posix_only
def test_an_environment_is_a_column_that_is_recorded_by_its_packages(world):
    environment(world.folder / "mine", own_build="2.31.0+mine", Six="1.0")
    done = world.harness("run train.py --tf mine")
    (record,) = done.json["environments"].values()
    assert (done.only["tensorflow"], record["distribution"]) == ("2.31.0+mine", "own-build")
    assert record["packages"] == {"own-build": "2.31.0+mine", "six": "1.0"}
    assert done.only["variant"].startswith("python-mine-h")
    assert f"--tf {world.folder}/mine/bin/python" in done.only["command"]
    refused = world.harness(f"run train.py --lock {record['lock']}")
    assert (refused.code, "only lists the packages" in refused.err) == (2, True)


@posix_only
def test_an_environment_is_diffed_against_the_release_and_not_blamed(world):
    environment(world.folder / "mine", tensorflow="2.31.0", six="1.0")
    world.site.behaviour = lambda on: raises() if "six" in on.packages else world.site.health(on)
    assert world.harness("diff 2.31.0 mine train.py").code == 1
    refused = world.harness("blame train.py --from 2.31.0 --to mine")
    assert (refused.code, "Blame swaps wheels" in refused.err) == (2, True)


@posix_only
@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        ("--with six>=1", None),
        ("--with absent;python_version<'3'", None),
        ("--with six==2 --with absent", "lacks absent, six==2"),
        ("--python 3.9", "its `python` cannot be chosen"),
        ("--platform macos-x86_64", "is a build for"),
    ],
)
def test_what_an_environment_would_have_to_change_for_is_a_skip(world, flags, reason):
    environment(world.folder / "mine", tensorflow="2.31.0", six="1.0")
    only = world.harness(f"run train.py --tf mine {flags}").only
    assert reason in only["reason"] if reason else only["outcome"] == "pass"


@pytest.mark.parametrize(
    ("python", "packages", "words"),
    [
        ("2.7.18", [["tensorflow", "1.15.0", "0", True]], "need 3.6 or newer"),
        ("3.11.2", [["tensorflow-io", "0.36.0", "0", False]], "has no TensorFlow"),
        ("3.6.1", [["tensorflow", "0.12.1", "0", True]], "no release from 1.2.1"),
        (
            "3.8.1",
            [["tensorflow", "2.2.0", "0", True], ["tensorflow-gpu", "1.15.0", "0", True]],
            "installed over each other",
        ),
    ],
)
def test_a_python_that_cannot_be_a_column_is_refused(python, packages, words):
    printed = json.dumps({"python": python, "packages": packages, "platform": "linux-x86_64"})
    with pytest.raises(UsageError, match=words):
        read_inventory(AsIs(image="mine"), f"a banner\n{printed}", "")


def test_a_vendors_wheel_has_expectations_of_its_own(world, monkeypatch):
    rows = world.rows
    theirs = [(name.replace("tensorflow", "theirs"), *rest) for name, *rest in rows("tensorflow")]
    monkeypatch.setattr(
        "harness.engine.environments.index.Index._rows",
        lambda _, name: theirs if name == "theirs" else rows(name),
    )
    expect = [{"outcome": "pass"}, {"distribution": "Theirs", "outcome": "fail", "symptom": "it"}]
    flags = world.scenario(a={"expect": expect})
    world.site.behaviour = lambda on: raises() if "theirs" in on.packages else world.site.health(on)
    done = world.harness(f"run s {flags} --tf 2.30.0,theirs==2.30.0")
    assert (done.code, [(each["variant"], each["outcome"]) for each in done.json["results"]]) == (
        0,
        [("", "pass"), ("from-theirs", "fail")],
    )
    absent = world.harness("run train.py --tf theirs==2.30.7")
    assert (absent.code, "theirs 2.30.7 is not on the package index" in absent.err) == (2, True)


def test_a_failure_that_takes_the_path_limit_is_skipped_where_that_is_lifted(world):
    limited = [{"outcome": "fail", "symptom": "it", "path_limit": True}]
    flags = world.scenario(deep={"expect": limited}, shallow={})
    world.site.has_long_paths = True
    cells = world.harness(f"run s {flags} --tf 2.30.0").cells
    assert "LongPathsEnabled" in cells["deep"]["reason"]
    assert cells["shallow"]["outcome"] == "pass"


@posix_only
def test_a_dry_run_knows_that_an_environment_lacks_what_a_case_adds(world):
    environment(world.folder / "mine", tensorflow="2.31.0")
    flags = world.scenario(plain={}, more={"with": "absent"})
    done = world.harness(f"run s {flags} --tf mine --dry-run", json_too=False)
    assert "lacks absent" in done.out and "1 of 2 cells would run" in done.out
