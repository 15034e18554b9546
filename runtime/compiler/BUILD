load("//tools/build:rules.bzl", "sluice_library")

sluice_library(
    name = "compiler",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//runtime:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//graph",
        "//graph/formats",
        "//ops",
        "//ops/primitives",
        "//runtime:device",
        "//runtime/executor",
        "@deps//:abseil",
    ],
)
