"""The shipped scenarios on real TensorFlow. A run that exits 0 has met every expectation."""

import pytest

from tests.driver import harness_json, x86_only

TWO = ["unknown-rank/from-generator", "unknown-rank/output-shapes", "end-of-sequence/fit-tfrecords"]


def outcomes(done):
    assert done.code == 0, done
    return {name: (cell["outcome"], cell["symptom"]) for name, cell in done.cells.items()}


@pytest.mark.parametrize(
    ("release", "backend", "at_the_end"),
    [
        pytest.param("1.15.0", "local", ("pass", None), marks=x86_only),
        ("2.16.1", "docker", ("warn", "end-of-sequence")),
        pytest.param("1.15.0", "docker", ("pass", None), marks=[x86_only, pytest.mark.slow]),
        pytest.param("2.16.1", "local", ("warn", "end-of-sequence"), marks=pytest.mark.slow),
    ],
    indirect=["backend"],
)
def test_tensorflow_1_and_2_give_the_reported_outcomes(backend, release, at_the_end):
    done = harness_json("run", *TWO, "--tf", release, "--backend", backend, "--jobs", "1")
    assert outcomes(done) == {
        "from-generator": ("fail", "unknown-rank"),
        "output-shapes": ("pass", None),
        "fit-tfrecords": at_the_end,
    }
    assert {(cell["backend"], cell["network"]) for cell in done.cells.values()} == {
        (backend, False)
    }


@x86_only
def test_tensorflow_2_0_exits_after_an_uncaught_exception(local):
    done = harness_json(
        "run", "unknown-rank/py-function", "--tf", "2.0.0", "--backend", "local", "--timeout", "60"
    )
    assert (done.only["symptom"], done.only["exit_code"]) == ("as-list", 1)


@pytest.mark.parametrize(
    ("release", "backend"),
    [
        pytest.param("1.15.0", "docker", marks=x86_only),
        pytest.param("2.6.0", "local", marks=[x86_only, pytest.mark.slow]),
        ("2.16.1", "local"),
    ],
    indirect=["backend"],
)
def test_a_worker_without_local_files_restores_only_from_a_bucket(backend, release):
    cases = [
        "tpu-local-checkpoint/local-path",
        "tpu-local-checkpoint/bucket-path",
        "gs-scheme/read-file",
    ]
    done = harness_json("run", *cases, "--tf", release, "--backend", backend)
    assert outcomes(done) == {
        "local-path": ("fail", "local-scheme"),
        "bucket-path": ("pass", None),
        "read-file": ("pass", None),
    }
    assert done.cells["bucket-path"]["emulation"] == "tpu-worker+gcs-emulator"


@x86_only
@pytest.mark.parametrize(
    "backend", ["local", pytest.param("docker", marks=pytest.mark.slow)], indirect=True
)
def test_the_windows_path_limit_shows_under_wine(backend, local_wine):
    cases = [
        f"long-checkpoint-path/{case}" for case in ("saver", "saver-shallow", "saver-relative")
    ]
    done = harness_json(
        "run", *cases, "--tf", "1.2.1", "--platform", "windows-x86_64", "--backend", backend
    )
    assert outcomes(done) == {
        "saver": ("fail", "path-too-long"),
        "saver-shallow": ("pass", None),
        "saver-relative": ("skip", None),
    }
    assert done.cells["saver"]["emulation"] == "wine"


@x86_only
@pytest.mark.slow
def test_cuda_builds_load_their_libraries_and_run_on_the_cpu(local):
    done = harness_json("run", TWO[1], "--profile", "cuda", "--backend", "local")
    assert [(each["cuda"], each["outcome"]) for each in done.json["results"]] == [
        ("10.1", "pass"),
        ("12.3", "pass"),
    ], done


def test_gpu_cells_without_a_gpu_skip_before_any_download(tmp_path):
    run = ["run", TWO[0], "--tf", "2.16.1", "--device", "gpu", "--backend", "local", "--no-skips"]
    done = harness_json(*run, CUDA_VISIBLE_DEVICES="-1", TF_HARNESS_CACHE=str(tmp_path))
    assert (done.code, done.only["outcome"]) == (3, "skip")
    assert "0 of 1 GPU cell ran: no GPU" in done.out
    assert not (tmp_path / "downloads").exists()


def test_another_machines_platform_is_skipped_with_the_reason():
    done = harness_json(
        "run", TWO[0], "--tf", "2.16.1", "--platform", "macos-x86_64", "--backend", "local"
    )
    assert (done.code, done.only["reason"]) == (3, "this machine cannot run macos-x86_64")
