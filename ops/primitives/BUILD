load("//tools/build:rules.bzl", "sluice_library")

sluice_library(
    name = "primitives",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//ops:__subpackages__",
        "//runtime:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = ["//graph"],
)
