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


def test_cases_follow_a_health_check_that_passes(world):
    world.site.health = lambda started: passes()
    assert on_a_gpu(world).code == 0
    assert world.site.batches[0] == ["health.py"]
    assert sorted(world.site.batches[1:]) == [["other.py"], ["train.py"]]
