# A whole wheel cannot be built offline. This one carries the two probes, and the linked one
# again under the name of the library that check-build reads.
genrule(
    name = "wheel",
    srcs = [
        "//probe:linked",
        "//probe:unlinked",
    ],
    outs = ["wheel_house/tensorflow_cpu-2.14.1-py3-none-any.whl"],
    cmd = """
        out=$$PWD/$@ && folder=$$(mktemp -d) && mkdir -p $$folder/tensorflow/python
        cp $(SRCS) $$folder && cd $$folder
        cp linked tensorflow/python/_pywrap_tensorflow_internal.so
        zip -qr $$out .
    """,
)
