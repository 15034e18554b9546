load("//tools/build:rules.bzl", "sluice_test")

sluice_test(
    name = "view_test",
    srcs = glob(["*.cc"]),
    deps = [
        "//:sluice",
        "//tests/support",
    ],
)
