def clean_dep(label):
    return str(Label(label))

def tf_additional_core_deps():
    return select({
        clean_dep("//tensorflow:android"): [],
        clean_dep("//tensorflow:windows"): [],
        clean_dep("//tensorflow:no_gcp_support"): [],
        "//conditions:default": [clean_dep("//tensorflow/core/platform/cloud:gcs_file_system")],
    })
