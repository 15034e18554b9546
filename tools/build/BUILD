load(":rules.bzl", "sluice_library")

exports_files([
    "environment.sh",
    "exports.lds",
])

sluice_library(
    name = "older_runtime",
    srcs = ["older_runtime.cc"],
    visibility = ["//visibility:public"],
    alwayslink = True,
)
