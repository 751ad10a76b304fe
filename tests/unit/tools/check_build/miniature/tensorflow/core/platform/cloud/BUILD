load("//tensorflow:rules.bzl", "sources")

sources(
    name = "gcs_file_system",
    srcs = ["gcs_file_system.cc"],
    visibility = ["//visibility:public"],
)
