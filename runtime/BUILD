load("//tools/build:rules.bzl", "sluice_library")

package(default_visibility = ["//runtime:__subpackages__", "//tests:__subpackages__"])

sluice_library(
    name = "device",
    hdrs = ["device.h"],
    deps = [
        "//graph",
        "//ops/primitives",
    ],
)
