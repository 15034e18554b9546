load("//tools/build:rules.bzl", "sluice_library")

PUBLIC = [
    "checkpoint.h",
    "checkpoint_writer.h",
    "file_access.h",
    "file_system.h",
    "graph_file.h",
    "model_files.h",
    "npy.h",
    "signature.h",
    "topological_order.h",
    "unfinished_files.h",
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
        "@deps//:leveldb",
        "@deps//:protobuf",
    ],
)
