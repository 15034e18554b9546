load("//tools/build:rules.bzl", "sluice_library")

package(default_visibility = [
    "//runtime:__subpackages__",
    "//tests:__subpackages__",
])

sluice_library(
    name = "thread_pool",
    srcs = ["thread_pool.cc"],
    hdrs = [
        "flush_denormals.h",
        "thread_pool.h",
    ],
    deps = ["@deps//:abseil"],
)

sluice_library(
    name = "cpu",
    srcs = [
        "cpu_device.cc",
        "data_movement.cc",
        "data_movement.h",
        "pipeline.cc",
        "pipeline.h",
        "random.cc",
        "random.h",
        "row_update.cc",
        "row_update.h",
        "scan.cc",
        "scan.h",
        "scatter.cc",
        "scatter.h",
        "sort.cc",
        "sort.h",
        "start.h",
    ],
    hdrs = ["cpu_device.h"],
    copts = ["-fopenmp-simd"],
    deps = [
        ":thread_pool",
        "//graph",
        "//ops/primitives",
        "//runtime:device",
        "//runtime/cpu/dense",
        "//runtime/cpu/loop",
        "//runtime/scalar:formulas",
        "@deps//:abseil",
        "@deps//:highway",
    ],
)
