load("//tools/build:rules.bzl", "sluice_library")

package(default_visibility = [
    "//runtime:__subpackages__",
    "//tests:__subpackages__",
])

sluice_library(
    name = "device",
    hdrs = ["device.h"],
    deps = [
        "//graph",
        "//ops/primitives",
    ],
)

sluice_library(
    name = "runtime",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = [
            "device.h",
            "devices.h",
            "model.h",
            "profiler.h",
            "saver.h",
            "session.h",
        ],
    ),
    hdrs = [
        "devices.h",
        "model.h",
        "profiler.h",
        "saver.h",
        "session.h",
    ],
    visibility = [
        "//:__pkg__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        ":device",
        "//graph",
        "//graph/formats",
        "//graph/view:profile",
        "//ops",
        "//runtime/compiler",
        "//runtime/cpu",
        "//runtime/cpu:thread_pool",
        "//runtime/cuda",
        "//runtime/executor",
    ],
    # The checkpoint ops register themselves.
    alwayslink = True,
)
