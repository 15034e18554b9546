load("//tools/build:rules.bzl", "sluice_library", "sluice_shared_library")

package(default_visibility = [
    "//tests:__subpackages__",
    "//tools:__subpackages__",
])

filegroup(
    name = "header_files",
    srcs = glob(["include/**/*.h"]),
)

cc_library(
    name = "headers",
    hdrs = [":header_files"],
    strip_include_prefix = "include",
)

sluice_library(
    name = "c_api",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    deps = [
        ":headers",
        "//:sluice",
        "//graph",
        "//graph/formats",
        "//proto",
        "//tools:version",
        "@deps//:abseil",
    ],
    alwayslink = True,
)

sluice_shared_library(
    name = "libtensorflow.so.2",
    version_script = "exports.lds",
    deps = [":c_api"],
)
