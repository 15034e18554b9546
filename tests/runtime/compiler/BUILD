load("//tools/build:rules.bzl", "sluice_test")

sluice_test(
    name = "passes_test",
    srcs = ["passes_test.cc"],
    deps = [
        "//:sluice",
        "//runtime/compiler",
        "//runtime/cpu",
        "//tests/support",
    ],
)
