load("//tools/build:rules.bzl", "sluice_library")

sluice_library(
    name = "support",
    testonly = True,
    srcs = glob(["*.cc"]),
    hdrs = glob(
        ["*.h"],
        exclude = ["sessions.h"],
    ),
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//graph",
        "@deps//:catch2",
    ],
)

sluice_library(
    name = "scratch_folder",
    testonly = True,
    hdrs = ["scratch_folder.h"],
    visibility = ["//tests:__subpackages__"],
)

sluice_library(
    name = "sessions",
    testonly = True,
    hdrs = ["sessions.h"],
    visibility = ["//tests:__subpackages__"],
    deps = ["//:sluice"],
)
