load("//tools/build:rules.bzl", "sluice_library")

sluice_library(
    name = "ops",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//:__pkg__",
        "//runtime:__subpackages__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//graph",
        "//ops/primitives",
        "@deps//:abseil",
    ],
    # Ops register themselves, so nothing else refers to their code.
    alwayslink = True,
)
