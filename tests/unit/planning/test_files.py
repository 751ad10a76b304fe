import subprocess

import pytest

from harness.errors import Fault, UsageError
from harness.planning import snapshot
from harness.planning.jobs import can_be_forked
from harness.sites import transfer


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def copied(source, **options):
    (destination := source.with_name(f"copy{len(list(source.parent.iterdir()))}")).mkdir()
    taken = snapshot.take_snapshot(source, destination, **options)
    return sorted(
        path.relative_to(destination).as_posix()
        for path in destination.rglob("*")
        if path.is_file()
    ), taken


def test_a_copy_leaves_out_environments_and_holds_no_link(tmp_path):
    source = write(
        tmp_path / "s", {"a.py": "", ".git/HEAD": "", "env/pyvenv.cfg": "", "d/rows": ""}
    )
    (source / "link").symlink_to(source / "d/rows")
    (source / "d/loop").symlink_to(source)
    (source / "dangling").symlink_to("nowhere")
    names, taken = copied(source)
    assert names == ["a.py", "d/rows", "link"]
    assert not (taken.folder / "link").is_symlink()


def test_a_project_obeys_its_ignore_files_except_for_what_is_tracked(tmp_path):
    files = {".gitignore": "*.h5\nruns/\n", "d/.gitignore": "!kept.h5\n"}
    source = write(
        tmp_path / "s",
        files | dict.fromkeys(["a.h5", "runs/x", "runs/forced", "d/kept.h5", "d/b.h5"], ""),
    )
    subprocess.run("git init -q && git add -f runs/forced", shell=True, cwd=source, check=True)
    assert copied(source, obey_git=True)[0] == [
        ".gitignore",
        "d/.gitignore",
        "d/kept.h5",
        "runs/forced",
    ]


def test_the_digest_follows_the_content(tmp_path):
    source = write(tmp_path / "s", {"a.py": "1"})
    first, same = copied(source)[1], copied(source)[1]
    assert first.digest == same.digest != copied(write(source, {"a.py": "2"}))[1].digest


def test_a_folder_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(snapshot, "MAX_BYTES", 3)
    with pytest.raises(UsageError, match="--data"):
        copied(write(tmp_path / "s", {"a.py": "1234"}))


@pytest.mark.parametrize(
    ("files", "forks"),
    [
        (
            {"a.py": '"""Doc."""\nimport os, numpy\nimport tensorflow as tf\nos.nice(1)'},
            True,
        ),
        ({"a.py": 'import os\nos.environ["A"] = "1"\nimport tensorflow'}, False),
        ({"a.py": "import settings\nimport tensorflow"}, False),
        ({"a.py": "import tensorflow", "random.py": ""}, False),
        ({"a.py": "print 'old'"}, False),
    ],
)
def test_only_a_script_that_cannot_affect_the_import_is_forked(tmp_path, files, forks):
    assert can_be_forked(write(tmp_path, files) / "a.py") is forks


@pytest.mark.parametrize("name", ["../out", "/etc/out", "a/../../out", ""])
def test_an_artifact_cannot_leave_its_folder(tmp_path, name):
    with pytest.raises(Fault):
        transfer.receive(tmp_path / "inside", name, b"x")
