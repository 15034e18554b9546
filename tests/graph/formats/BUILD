load("//tools/build:rules.bzl", "sluice_test")

sluice_test(
    name = "formats_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        "//graph",
        "//graph/formats",
        "//ops",
        "//tests/support",
    ],
)
