load("//tools/build:rules.bzl", "sluice_test")

sluice_test(
    name = "dense_test",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    deps = [
        "//graph",
        "//ops/primitives",
        "//runtime:device",
        "//runtime/cpu:thread_pool",
        "//runtime/cpu/dense",
        "@deps//:abseil",
        "@deps//:highway",
    ],
)
