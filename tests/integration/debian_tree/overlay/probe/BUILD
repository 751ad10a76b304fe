load("//tensorflow/tsl/platform/default:build_config.bzl", "tf_additional_core_deps")

package(default_visibility = ["//visibility:public"])

REGISTRY = [
    "//tensorflow/tsl/platform:env",
    "//tensorflow/tsl/platform:env_impl",
]

# The tree's list for the system's Abseil lacks these.
ABSEIL = [
    "-labsl_cordz_functions",
    "-labsl_cordz_info",
]

cc_binary(
    name = "linked",
    srcs = ["probe.cc"],
    linkopts = ABSEIL,
    deps = REGISTRY + tf_additional_core_deps(),
)

cc_binary(
    name = "unlinked",
    srcs = ["probe.cc"],
    linkopts = ABSEIL,
    deps = REGISTRY,
)
