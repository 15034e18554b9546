load("//tools/build:rules.bzl", "sluice_library", "sluice_test")

sluice_library(
    name = "scratch_folder",
    testonly = True,
    hdrs = ["scratch_folder.h"],
    visibility = ["//tests:__subpackages__"],
)

sluice_test(
    name = "formats_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":scratch_folder",
        "//graph",
        "//graph/formats",
        "//ops",
    ],
)
