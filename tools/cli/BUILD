load("//tools/build:rules.bzl", "sluice_library")

sluice_library(
    name = "commands",
    srcs = glob(
        ["*.cc"],
        exclude = ["main.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//:sluice",
        "//graph",
        "//graph/formats",
        "//runtime",
        "@deps//:abseil",
        "@deps//:protobuf",
    ],
)

sluice_library(
    name = "main",
    srcs = ["main.cc"],
    # CLI11 is all in headers, takes long to optimize, and runs once.
    copts = ["-O1"],
    visibility = ["//tools:__pkg__"],
    deps = [
        ":commands",
        "//graph/formats",
        "//tools:version",
        "@deps//:abseil",
        "@deps//:cli11",
    ],
    alwayslink = True,
)
