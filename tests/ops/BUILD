load("//tools/build:rules.bzl", "sluice_test")

sluice_test(
    name = "ops_test",
    size = "medium",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    data = ["//docs"],
    deps = [
        "//:sluice",
        "//tests/support",
    ],
)
