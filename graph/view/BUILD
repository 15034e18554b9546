load("//tools/build:rules.bzl", "sluice_library")

package(default_visibility = [
    "//:__pkg__",
    "//runtime:__subpackages__",
    "//tests:__subpackages__",
    "//tools:__subpackages__",
])

sluice_library(
    name = "profile",
    srcs = [
        "profile.cc",
        "text.cc",
        "text.h",
    ],
    hdrs = ["profile.h"],
    deps = [
        "//graph",
        "//graph/formats",
        "@deps//:protobuf",
    ],
)
