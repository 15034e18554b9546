load("//tools/build:rules.bzl", "sluice_test")

sluice_test(
    name = "loop_test",
    size = "medium",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    deps = [
        "//graph",
        "//ops/primitives",
        "//runtime:device",
        "//runtime/cpu",
        "//runtime/cpu:thread_pool",
        "@deps//:highway",
    ],
)
