"""No address here exists, so each archive has to come from --distdir."""

load("//third_party:repo.bzl", "tf_http_archive", "tf_mirror_urls")
load("//third_party/absl:workspace.bzl", absl = "repo")
load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")
load(":digests.bzl", "DIGESTS")

_BUILD_FILES = {
    "eigen_archive": "//third_party/eigen3:eigen_archive.BUILD",
    "ml_dtypes": "//probe:float8.BUILD",
}

_SYSTEM_FILES = {
    "boringssl": "boringssl",
    "com_github_grpc_grpc": "grpc",
    "com_google_protobuf": "protobuf",
    "com_googlesource_code_re2": "re2",
    "curl": "curl",
    "double_conversion": "double_conversion",
    "jsoncpp_git": "jsoncpp",
    "nsync": "nsync",
    "snappy": "snappy",
    "zlib": "zlib",
}

_SYSTEM_RULES = {
    "grpc": {"grpc.bazel.generate_cc.bzl": "bazel/generate_cc.bzl", "grpc.bazel.protobuf.bzl": "bazel/protobuf.bzl", "BUILD": "bazel/BUILD"},
    "protobuf": {"protobuf.bzl": "protobuf.bzl"},
}

def packed_archives():
    for name, digest in DIGESTS.items():
        http_archive(
            name = name,
            build_file = "@" + _BUILD_FILES[name] if name in _BUILD_FILES else None,
            sha256 = digest,
            url = "https://archives.invalid/%s.tar" % name,
        )

def system_libraries():
    absl()
    for name, file in _SYSTEM_FILES.items():
        rules = _SYSTEM_RULES.get(file, {})
        tf_http_archive(
            name = name,
            sha256 = "0" * 64,
            system_build_file = "//third_party/systemlibs:%s.BUILD" % file,
            system_link_files = {"//third_party/systemlibs:" + k: v for k, v in rules.items()},
            urls = tf_mirror_urls("https://archives.invalid/%s.tar" % name),
        )
