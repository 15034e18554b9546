load("//tools/build:rules.bzl", "sluice_library")

sluice_library(
    name = "graph",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//:__pkg__",
        "//graph:__subpackages__",
        "//ops:__subpackages__",
        "//runtime:__subpackages__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = ["@deps//:abseil"],
)
