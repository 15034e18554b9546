load("//tools/build:rules.bzl", "sluice_library")

sluice_library(
    name = "ops",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    visibility = [
        "//:__pkg__",
        "//runtime:__subpackages__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//graph",
        "//ops/primitives",
        "//third_party/farmhash",
        "@deps//:abseil",
        "@deps//:icu",
        "@deps//:re2",
    ],
    # Ops register themselves, so nothing else refers to their code.
    alwayslink = True,
)
