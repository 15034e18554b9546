load("//tools/build:rules.bzl", "sluice_test")

sluice_test(
    name = "graph_test",
    size = "medium",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    deps = [
        "//:sluice",
        "//tests/support",
    ],
)
