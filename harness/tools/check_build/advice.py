"""What to change, for each way in which a build can lack a file system."""

from harness.tools.check_build.answer import SWITCH

UNSET_SWITCH = f"Unset {SWITCH}."
RUN_IT = "Run check-build, without --static, on a machine that can run this build."
BINARY_UPLOADS = "Write binary files, such as checkpoints, to a local disk and upload them apart."
AFTER_BUILDING = "Build it, then run check-build on the wheel."
ASK_BAZEL = "Add --ask-bazel, or build it and run check-build on the wheel."
MEND_THE_QUERY = "Mend what is named. For its downloads, Bazel needs a network or a --distdir."
LINK_THE_CLIENTS = "Add tf_additional_core_deps() to the deps of that library."
WHOLE_PACKAGE = "Check the wheel or the environment that this file belongs to."

_OTHER_BUILD = "use a published Linux or macOS wheel, or a Windows one from 2.20"


def for_missing(scheme: str, *, windows: bool) -> str:
    if scheme != "gs":
        return f"Install tensorflow-io, and import tensorflow_io before opening {scheme}:// paths."
    if windows:
        return f"Copy the data to a local disk, or {_OTHER_BUILD}."
    return (
        "Rebuild without --config=nogcp and --define=no_gcp_support=true (a tree that asks about "
        "GCP needs --define=with_gcp_support=true); check-build on the source tree names the line "
        f"to change. Or {_OTHER_BUILD}."
    )


def for_partial(scheme: str, *, gfile_works: bool = False) -> str:
    working = "tf.io.gfile" if gfile_works else "tf.io.read_file, tf.io.write_file and tf.data"
    return f"Open {scheme}:// paths only with {working}, or {_OTHER_BUILD}."
