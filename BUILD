load("//tools/build:rules.bzl", "sluice_library", "sluice_shared_library")

package(default_visibility = ["//visibility:public"])

sluice_library(
    name = "sluice",
    hdrs = ["sluice.h"],
    deps = [
        "//graph",
        "//graph/formats",
        "//graph/formats/events",
        "//graph/view",
        "//ops",
        "//runtime",
    ],
)

sluice_shared_library(
    name = "libsluice.so",
    version_script = "//tools/build:exports.lds",
    deps = [":sluice"],
)

exports_files([
    "LICENSE",
    "README.md",
])
