import pytest

from harness.engine.config.platforms import Device
from harness.engine.judging.judge import read_health
from harness.engine.planning.targets import Target
from harness.engine.results.records import Verdict
from harness.errors import NoGpu
from tests.unit.fakes import passes, raises


def on_a_gpu(world):
    world.site.has_gpu = True
    world.write("other.py", "")
    return world.harness("run train.py other.py --tf 2.30.0 --device gpu")


def test_no_case_starts_on_a_gpu_whose_health_check_fails(world):
    steps = "".join(f"\nhealth: {step}\n" for step in ("import", "operation", "keras", "cuda"))
    world.site.health = lambda started: raises("InternalError: libdevice not found", steps)
    done = on_a_gpu(world)
    assert (done.code, world.site.started) == (3, [])
    assert {(each["outcome"], each["reason"]) for each in done.json["results"]} == {
        (
            "error",
            "the GPU cannot be used, since a model cannot be trained: "
            "InternalError: libdevice not found",
        )
    }


@pytest.mark.parametrize(
    ("error", "outcome"),
    [
        ("AttributeError: module 'numpy' has no attribute 'object'", "fail"),
        ("ImportError: libcuda.so.1: cannot open shared object file", "error"),
    ],
)
def test_an_import_that_fails_is_an_error_only_for_want_of_a_library(world, error, outcome):
    world.site.health = world.site.behaviour = lambda started: raises(error, f"{error}\n")
    assert {each["outcome"] for each in on_a_gpu(world).json["results"]} == {outcome}


def test_the_reason_says_why_tensorflow_finds_no_gpu():
    log = "E cuda_driver.cc:282] failed call to cuInit: CUDA_ERROR_NO_DEVICE\nhealth: training\n"
    health = read_health(Verdict(outcome="error", reason="no GPU"), log, Device.GPU)
    assert health.fault == "no GPU: failed call to cuInit: CUDA_ERROR_NO_DEVICE"


def test_cases_follow_a_health_check_that_passes(world):
    world.site.health = lambda started: passes()
    assert on_a_gpu(world).code == 0
    assert world.site.batches[0] == ["health.py"]
    assert sorted(world.site.batches[1:]) == [["other.py"], ["train.py"]]


def test_a_target_that_needs_no_health_check_runs_at_once(world, monkeypatch):
    monkeypatch.setattr(Target, "needs_health_check", False)
    assert on_a_gpu(world).code == 0
    assert sorted(world.site.batches) == [["other.py"], ["train.py"]]


def test_a_skip_for_want_of_a_gpu_says_so_whatever_its_words(world, monkeypatch):
    monkeypatch.setattr(NoGpu, "__str__", lambda _: "there is no card")
    skipped = world.harness("run train.py --tf 2.30.0 --device gpu").only
    assert (skipped["reason"], skipped["without_gpu"]) == ("there is no card", True)


def test_a_stored_skip_that_has_only_the_words_is_known_too():
    assert Verdict.model_validate({"outcome": "skip", "reason": "no GPU"}).without_gpu
    assert not Verdict.model_validate({"outcome": "skip", "reason": "no wheel"}).without_gpu
