load("//tools/build:rules.bzl", "sluice_library")

PUBLIC = [
    "file_access.h",
    "graph_file.h",
    "npy.h",
]

sluice_library(
    name = "formats",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = PUBLIC,
    ),
    hdrs = PUBLIC,
    visibility = [
        "//:__pkg__",
        "//graph:__subpackages__",
        "//runtime:__subpackages__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//graph",
        "//proto",
        "@deps//:protobuf",
    ],
)
