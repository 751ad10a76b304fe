"""Cells that every engine must run alike: an ordinary one, and one for each service."""

RELEASE = "1.15.0"  # The smallest that has all three.
EXPECTED = {
    "unknown-rank/from-generator": ("fail", "unknown-rank", None),
    "gs-scheme/read-file": ("pass", None, "gcs-emulator"),
    "tpu-local-checkpoint/local-path": ("fail", "local-scheme", "tpu-worker"),
    "tpu-local-checkpoint/bucket-path": ("pass", None, "tpu-worker+gcs-emulator"),
}
RUN = ["run", *EXPECTED, "--tf", RELEASE, "--backend", "docker"]


def check_cells(done):
    results = done.json["results"]
    assert {
        f"{each['scenario']}/{each['case']}": (each["outcome"], each["symptom"], each["emulation"])
        for each in results
    } == EXPECTED, done
    assert {(each["backend"], each["network"]) for each in results} == {("docker", False)}
    assert done.code == 0, done
