"""The judgement of a probe's findings, including those that no published build gives."""

import pytest

from harness.engine.results.records import Attempt
from harness.tools.check_build.answer import BuildAnswer, Capability
from harness.tools.check_build.check import combine
from harness.tools.check_build.probe import Findings, Step, judge, read_findings
from tests.samples import result

THERE = {"done": True, "error": "InvalidArgumentError", "message": "GCS path doesn't contain"}
ABSENT = {
    "done": True,
    "error": "UnimplementedError",
    "message": "File system scheme 'gs' not implemented",
}
UNQUOTED = ABSENT | {"message": "File system scheme gs not implemented"}
ODD = {"done": True, "error": "InvalidArgumentError", "message": "No OpKernel was registered"}
DONE, CUT_SHORT = {"done": True}, {}
STEPS = ("gfile gs", "operations gs", "gfile round trip", "operations round trip")


def transcript(findings, names=STEPS, no_round_trip=None):
    steps = {name: Step(step=name, **found) for name, found in zip(names, findings, strict=False)}
    return Findings(steps, "it hung", no_round_trip)


@pytest.mark.parametrize(
    ("status", "findings"),
    [
        ("yes", [THERE, THERE, DONE, DONE]),
        ("no", [ABSENT, UNQUOTED, ABSENT, ABSENT]),
        ("partial", [ABSENT, THERE, ABSENT, DONE]),
        ("unknown", [THERE, THERE, DONE, ODD]),
        ("unknown", [THERE, THERE, DONE, CUT_SHORT]),
        ("unknown", [THERE, THERE]),
        ("unknown", [THERE, ODD, DONE, DONE]),
        ("unknown", [ABSENT, CUT_SHORT]),
        ("unknown", []),
    ],
)
def test_yes_needs_both_round_trips(status, findings):
    assert judge(transcript(findings), "gs").status == status


def test_a_round_trip_that_cannot_be_offered_is_owned_up_to():
    answer = judge(transcript([THERE, THERE], no_round_trip="no emulator here"), "gs")
    assert answer.status == "yes"
    assert answer.evidence[-1] == "no round trip was tried: no emulator here"


def test_a_failed_upload_of_control_bytes_is_not_kept_quiet():
    answer = judge(transcript([THERE, THERE, DONE, DONE, ODD], (*STEPS, "every byte")), "gs")
    assert answer.evidence[-1].startswith("an upload with control bytes failed")
    assert answer.advice.startswith("Write binary files")


def test_a_plugin_that_brings_the_scheme_is_the_fix():
    names = (*STEPS[:2], "plugins", "gfile gs with tensorflow_io")
    installed = DONE | {"value": {"tensorflow_io": "0.37.1"}}
    answer = judge(transcript([ABSENT, ABSENT, installed, THERE], names), "gs")
    assert answer.advice.startswith("Import tensorflow_io first")


@pytest.mark.parametrize(
    "spoilt", ['{"step": "import", "do', '{"step": "import", "done": true, "***": "OSError"}']
)
def test_a_line_that_a_crash_cut_short_or_a_mask_changed_leaves_its_step_unfinished(spoilt):
    log = f'build-probe: {{"step": "import"}}\nbuild-probe: {spoilt}'
    row = result().model_copy(update={"logs": (Attempt(outcome="fail", log=log),)})
    assert not read_findings(row).steps["import"].done


def answer(**statuses):
    capabilities = {
        name: Capability(status=status, method="read", evidence=())
        for name, status in statuses.items()
    }
    return BuildAnswer(target="t", kind="wheel", capabilities=capabilities)


@pytest.mark.parametrize("ran", ["no", "partial", "unknown"])
def test_running_overrules_a_yes_that_was_read(ran):
    gs = combine(answer(gs="yes"), answer(gs=ran)).capabilities["gs"]
    assert (gs.status, gs.read) == (ran, "yes")


@pytest.mark.parametrize(
    ("code", "required", "statuses"),
    [
        (0, [], {"gs": "no"}),
        (3, [], {"gs": "unknown"}),
        (0, ["gs"], {"gs": "yes", "s3": "no"}),
        (1, ["gs"], {"gs": "partial"}),
        (3, ["gs"], {"gs": "unknown"}),
        (1, ["gs", "s3"], {"gs": "unknown", "s3": "no"}),
        (1, [], {"gs": "yes", "bucket": "no"}),
    ],
)
def test_the_exit_code_follows_what_is_required(code, required, statuses):
    assert answer(**statuses).model_copy(update={"required": required}).exit_code == code
