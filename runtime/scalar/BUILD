load("//tools/build:rules.bzl", "sluice_library")

package(default_visibility = [
    "//runtime:__subpackages__",
    "//tests:__subpackages__",
])

exports_files(["formulas.h"])

sluice_library(
    name = "formulas",
    hdrs = ["formulas.h"],
    deps = ["//graph"],
)
