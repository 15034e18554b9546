load("//tools/build:rules.bzl", "sluice_test")

sluice_test(
    name = "saving_test",
    size = "medium",
    srcs = glob(["*_test.cc"]),
    data = glob(["files/**"]),
    deps = [
        "//:sluice",
        "//graph/formats",
        "//tests/support",
        "@deps//:leveldb",
    ],
)
