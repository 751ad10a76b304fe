import pytest

from harness.engine.config.platforms import Device
from harness.engine.config.scenario import Expectation, Symptom
from harness.engine.judging.judge import Health, is_flaky, is_surprise, judge, read_health, worst
from harness.engine.judging.observation import Ending, Observation
from harness.engine.judging.output import Scanner
from harness.engine.results.records import Verdict

SYMPTOMS = {
    "rank": Symptom(exception="unknown rank"),
    "noise": Symptom(log="End of sequence"),
    "abort": Symptom(signal="abrt", log="LLVM ERROR"),
    "hang": Symptom(timeout=True),
}
DONE = {"completed": True, "exit_code": 0}
NOISE = "2024-06-14 14:08:00.703161: W file.cc:404] End of sequence\n"


def raised(text):
    return {"exception": text.partition(":")[0], "exception_text": text, "exit_code": 1}


def judged(ending, log="", health=None, device=Device.CPU, any_warning=False):
    scanner = Scanner({name: each.pattern for name, each in SYMPTOMS.items() if each.pattern})
    scanner.feed(log.encode())
    seen = Observation(Ending(**{"started": True} | ending), scanner.finish(), device=device)
    return judge(seen, SYMPTOMS, health or Health(), any_warning=any_warning)


@pytest.mark.parametrize(
    ("ending", "log", "expected"),
    [
        (DONE, "", ("pass", None, None)),
        (DONE, NOISE, ("warn", None, "noise")),
        (DONE, "caught: unknown rank", ("warn", None, "rank")),
        ({"exit_code": 0}, "", ("fail", "exit", None)),
        ({"completed": True, "exit_code": 3}, "", ("fail", "exit", None)),
        ({"completed": True, "signal": "SIGSEGV"}, "", ("fail", "signal", None)),
        ({"completed": True, "timed_out": True}, "", ("fail", "timeout", "hang")),
        (raised("ValueError: \x1b[1munknown\x1b[0m rank"), "", ("fail", "exception", "rank")),
        (raised("KeyError: x"), "  check('unknown rank')\n" + NOISE, ("fail", "exception", None)),
        ({"signal": "SIGABRT"}, "LLVM ERROR", ("fail", "signal", "abort")),
        ({"signal": "SIGSEGV"}, "LLVM ERROR", ("fail", "signal", None)),
        ({"signal": "SIGABRT"}, "", ("fail", "signal", None)),
        ({"timed_out": True, "importing": True}, "", ("error", None, None)),
        ({"started": False, "exit_code": 127}, "", ("error", None, None)),
        (raised("OSError: no space") | {"disk_full": True}, "", ("error", None, None)),
        (raised("ValueError: 'No space left on device'"), "", ("fail", "exception", None)),
        ({"replaced": True, "exit_code": 0}, "", ("pass", None, None)),
        ({"replaced": True, "exit_code": 2}, "", ("fail", "exit", None)),
        (DONE | {"metrics": '{"loss": 0.1, "notes": null}'}, "", ("pass", None, None)),
        (raised("ValueError: unknown rank") | {"trouble": "it died"}, "", ("error", None, None)),
        (DONE | {"metrics": '{"loss": NaN}'}, "", ("warn", None, None)),
        (DONE | {"metrics": "{"}, "", ("warn", None, None)),
    ],
)
def test_an_ending_and_a_log_give_one_verdict(ending, log, expected):
    verdict = judged(ending, log)
    assert (verdict.outcome, verdict.cause, verdict.symptom) == expected


def test_a_gpu_cell_counts_only_with_its_proof():
    assert judged(DONE, device=Device.GPU).outcome == "error"
    assert judged(DONE | {"gpu": {"model": "m"}}, device=Device.GPU).outcome == "pass"


def test_a_script_warns_only_of_what_a_bare_import_does_not_print():
    usual = "W0000 00:00:1718.5    17 gpu.cc:9] No driver at 0x7f12, try 3\n"
    health = read_health(Verdict(outcome="pass"), usual + "\nhealth: import\n", Device.CPU)
    again = usual.replace("7f12", "99ab") + "INFO:tensorflow:fine\n"
    assert judged(DONE, again, health, any_warning=True).outcome == "pass"
    warned = judged(DONE, again + "a.py:3: UserWarning: old\n", health, any_warning=True)
    assert (warned.outcome, warned.message) == ("warn", "UserWarning: old")


def test_what_a_first_operation_prints_is_not_the_scripts_warning():
    no_driver = "E0000 00:00:1718.5    17 cuda.cc:9] failed call to cuInit\n"
    of_keras = "WARNING:tensorflow:From a layer\n"
    log = f"\nhealth: import\n{no_driver}\nhealth: operation\n{of_keras}"
    health = read_health(Verdict(outcome="pass"), log, Device.CPU)
    assert judged(DONE, no_driver, health, any_warning=True).outcome == "pass"
    assert judged(DONE, of_keras, health, any_warning=True).outcome == "warn"


TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 1\nKeyError: 1\n'


@pytest.mark.parametrize(
    ("deaths", "log", "message"),
    [
        (["SIGSEGV"], "", "a child process was killed by SIGSEGV"),
        (["exit"], TRACEBACK, "a child process raised KeyError: 1"),
        ([], "Exception in thread T:\n" + TRACEBACK, "Exception in thread T: KeyError: 1"),
        (["exit"], "grep found nothing\n", None),
        ([], TRACEBACK, None),
    ],
)
def test_a_death_needs_more_than_a_traceback_or_an_exit_code(deaths, log, message):
    verdict = judged(DONE | {"deaths": deaths}, log, any_warning=True)
    assert (verdict.outcome, verdict.message) == ("warn" if message else "pass", message)


def test_a_failure_in_a_broken_install_is_the_environments():
    failed = Verdict(outcome="fail", message="AlreadyExistsError")
    health = read_health(failed, "\nhealth: import\n\nhealth: operation\n", Device.CPU)
    assert health.broken == "tf.keras cannot be loaded: AlreadyExistsError"
    assert judged(raised("KeyError: x"), health=health).phase == "environment"
    assert judged(DONE, health=health).outcome == "pass"


def test_nothing_passes_for_a_cuda_build_whose_libraries_do_not_load():
    steps = "\nhealth: import\n\nhealth: operation\n\nhealth: keras\n"
    health = read_health(Verdict(outcome="fail", message="no cudart"), steps, Device.CPU)
    verdict = judged(DONE, health=health)
    assert (verdict.outcome, verdict.reason) == ("error", "CUDA cannot be used: no cudart")


@pytest.mark.parametrize(
    ("verdict", "expected", "surprise"),
    [
        ({"outcome": "fail"}, None, True),
        ({"outcome": "warn"}, None, False),
        ({"outcome": "error"}, {"outcome": "pass"}, False),
        ({"outcome": "pass"}, {"outcome": "fail", "symptom": "a"}, True),
        ({"outcome": "fail"}, {"outcome": "fail", "symptom": "a"}, True),
        ({"outcome": "fail", "symptom": "a"}, {"outcome": "fail", "symptom": "a"}, False),
        ({"outcome": "fail", "phase": "environment"}, {"outcome": "fail"}, True),
        (
            {"outcome": "warn", "symptom": "a", "level": "info"},
            {"outcome": "warn", "symptom": "a"},
            False,
        ),
        (
            {"outcome": "warn", "symptom": "a", "level": "info"},
            {"outcome": "warn", "symptom": "a", "level": "W"},
            True,
        ),
    ],
)
def test_any_difference_from_the_expectation_is_a_surprise(verdict, expected, surprise):
    assert is_surprise(Verdict(**verdict), expected and Expectation(**expected)) is surprise


@pytest.mark.parametrize(
    ("outcomes", "stands", "flaky"),
    [("fail pass", "fail", True), ("pass error", "error", False), ("fail error", "fail", False)],
)
def test_the_worst_attempt_stands(outcomes, stands, flaky):
    attempts = [Verdict(outcome=outcome) for outcome in outcomes.split()]
    assert (worst(attempts).outcome, is_flaky(attempts)) == (stands, flaky)
