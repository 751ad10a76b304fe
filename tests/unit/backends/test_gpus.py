"""A script stands in for nvidia-smi, since no test machine has a GPU."""

import os

import pytest

from harness.backends.gpus import host_gpus

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-in is a shell script")


@pytest.mark.parametrize(
    ("visible", "found"),
    [(None, ["GPU-aa", "GPU-bb"]), ("1", ["GPU-bb"]), ("GPU-a", ["GPU-aa"]), ("-1", []), ("", [])],
)
def test_gpus_that_the_user_has_hidden_are_not_used(tmp_path, monkeypatch, visible, found):
    (program := tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho GPU-aa; echo GPU-bb\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert host_gpus.__wrapped__() == found
