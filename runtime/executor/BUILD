load("//tools/build:rules.bzl", "sluice_library")

sluice_library(
    name = "executor",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//runtime:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//graph",
        "//ops/primitives",
        "//runtime:device",
    ],
)
