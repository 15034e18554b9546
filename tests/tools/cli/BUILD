load("//tools/build:rules.bzl", "sluice_test")

sluice_test(
    name = "cli_test",
    srcs = ["cli_test.cc"],
    data = ["//tools:sluice"],
    deps = [
        "//:sluice",
        "//tests/support",
    ],
)
