load("//tensorflow:rules.bzl", "packed")

packed(
    name = "wheel",
    srcs = [
        "pack.py",
        "//tensorflow/core:framework",
    ],
)
