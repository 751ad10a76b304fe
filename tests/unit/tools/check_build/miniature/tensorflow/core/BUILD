load("//tensorflow:rules.bzl", "sources")
load("//tensorflow/core/platform/default:build_config.bzl", "tf_additional_core_deps")

sources(
    name = "framework",
    srcs = ["registry.cc"],
    visibility = ["//visibility:public"],
    deps = tf_additional_core_deps(),
)
