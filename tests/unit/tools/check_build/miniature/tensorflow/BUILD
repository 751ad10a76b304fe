package(default_visibility = ["//visibility:public"])

config_setting(
    name = "no_gcp_support",
    define_values = {"no_gcp_support": "true"},
)

config_setting(
    name = "windows",
    values = {"cpu": "x64_windows"},
)

config_setting(
    name = "android",
    values = {"crosstool_top": "//external:android/crosstool"},
)
